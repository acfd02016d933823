"""On a simulated core, calls `systolab_work_for` wherever the work for another row of the report begins."""

from collections.abc import Sequence

from systolab.compiler.dialect.account import AccountOp
from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.query import find
from systolab.compiler.placement.report_rows import Row
from systolab.compiler.placement.row_index import RowIndex, choose

_FREE = ("linalg.yield", "linalg.index")
_ACCESSES = ("memref.load", "memref.store", "affine.load", "affine.store")


def mark_rows(module: ir.Operation, *, rows: Sequence[Row], entry: str) -> None:
    """A loop of scalar operations is marked once, as a whole, so that marking costs it nothing."""
    marker = _Marker(module, RowIndex(rows))
    marker.function(entry)
    marker.function(symbols.wrapper_name(entry))


def _is_bulk_work(name: str) -> bool:
    is_structured = name.startswith(("linalg.", "standalone.")) and name not in _FREE
    return is_structured or name in ("memref.copy", "func.call")


class _Marker:
    def __init__(self, module: ir.Operation, index: RowIndex) -> None:
        self._module, self._index = module, index
        self._seen: set[str] = set()
        self._row = 0

    def function(self, name: str) -> None:
        function = symbols.lookup(self._module, name)
        # Several rows may share an outlined function, so its calls are marked instead.
        if name not in self._seen and function is not None and "llvm.no_inline" not in function.attributes:
            self._seen.add(name)
            self._regions(function)

    def _regions(self, parent: ir.OpView) -> None:
        for block in (block for region in parent.regions for block in region):
            marked = None
            for op in list(block):
                if isinstance(op, AccountOp):
                    marked = self._row = op.row.value
                    continue
                work = find(op, _is_bulk_work) or (find(op, *_ACCESSES)[::-1] if op.regions else [])[:1]
                choices = {tuple(self._index.candidates(each)) for each in work} - {()}
                if op not in work and (len(choices) > 1 or find(op, AccountOp)):
                    self._regions(op)
                    marked = None
                    continue
                if choices and (row := choose(choices.pop(), self._row)) != marked:
                    marked = self._row = row
                    with ir.InsertionPoint(op), op.location:
                        symbols.call_runtime(op, "systolab_work_for", [build.index(row)])
                for call in (each for each in work if isinstance(each, func.CallOp)):
                    self.function(call.callee.value)
                    marked = None
