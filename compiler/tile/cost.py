"""The cost model of `tile`."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from systolab.compiler.estimate.facts import Facts, Unknown
from systolab.compiler.estimate.interpreter import Unpredictable
from systolab.compiler.estimate.predictor import DriverWork, Predictor
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.pass_manager import Step
from systolab.compiler.tile.calls import Calls, calls_of
from systolab.target.tile import TileTarget

_NOT_LOOPS = "cannot predict this matmul: its schedules leave something other than loops over whole tiles; run it"


class TilePredictor(Predictor):
    accelerator = "tile"
    operations = frozenset(["linalg.matmul"])

    def __init__(self, target: TileTarget, schedules: list[Step]) -> None:
        self._dim, self._schedules = target.dim, schedules
        self._calls: dict[tuple[int, int, int], Calls] = {}
        self._counters: defaultdict[int, Counter[str]] = defaultdict(Counter)

    def step(self, op: ir.OpView, row: int, facts: Facts) -> DriverWork:
        dim, (m, k), (_, n) = self._dim, facts.shape(op.operands[0]), facts.shape(op.operands[1])
        if (m, n, k) not in self._calls:
            try:
                self._calls[m, n, k] = calls_of(m, n, k, self._schedules, dim) if m * n * k else Calls()
            except Unknown:
                raise Unpredictable(str(error_at(op, _NOT_LOOPS))) from None
        calls = self._calls[m, n, k]
        # A call sends a byte of A, one of B and four of C for each element, and takes four back.
        sent, returned = calls.count * 6 * dim * dim, calls.count * 4 * dim * dim
        self._counters[row].update(
            dict(zip(("same_a", "same_b", "same_c"), calls.repeats, strict=True)),
            cycles=calls.count * (4 * dim + 1),  # As the header of rtl/tile/systolic_tile.sv says.
            calls=calls.count,
            bytes_read=sent,
            bytes_written=returned,
        )
        return DriverWork(calls.count, copied_bytes=sent + returned)

    def finish(self) -> Mapping[int, Mapping[str, int]]:
        return {row: +counters for row, counters in self._counters.items()}
