"""`standalone.require`: a check that only the run can make."""

from collections.abc import Iterator, Sequence

from systolab.compiler.dialect.base import Accesses, Standalone, verifier
from systolab.compiler.ir.bindings import ext, ir


class RequireOp(Standalone.Operation, name="require", traits=[Accesses(device=True)]):
    """Unless `condition` holds, ends the program with status 2 and `message`, which has a `{}` for each of `numbers`.

    Braces that are meant as text are doubled. The operation's location is printed first.
    """

    condition: ext.Operand[ir.IntegerType]
    numbers: Sequence[ext.Operand[ir.IndexType]]
    message: ir.StringAttr

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        if not self.operands or str(self.operands[0].type) != "i1":
            yield "needs its condition to be an i1"
        rest = self.message.value.replace("{{", "").replace("}}", "")
        if not rest.count("{}") == rest.count("{") == rest.count("}") == len(self.operands) - 1:
            yield "needs its message to have a {} for each number, and all other braces doubled"
