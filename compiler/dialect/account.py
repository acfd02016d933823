"""`standalone.account`: the start of an operation that the report lists."""

from systolab.compiler.dialect.base import Accesses, Standalone
from systolab.compiler.ir.bindings import ext, ir


class AccountOp(Standalone.Operation, name="account", traits=[Accesses(device=True)]):
    """Adds `macs` to row `row` of the report, and charges the accelerators' cycles to that row from here on."""

    macs: ext.Operand[ir.IndexType]
    row: ir.IntegerAttr


class ClaimOp(Standalone.Operation, name="claim", traits=[Accesses(device=True)]):
    """Asks for a row of the report, for the operation at its location. `report_rows.py` numbers the rows.

    `accelerator` is empty for the host. `details` are further fields of the row.
    Without `macs`, the row is only listed.
    """

    macs: ext.Operand[ir.IndexType] | None
    accelerator: ir.StringAttr
    details: ir.DictAttr = ext.attribute(default_factory=lambda: ir.DictAttr.get({}))
