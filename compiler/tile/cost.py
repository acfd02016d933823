"""The cost model of `tile`."""

from collections import Counter
from collections.abc import Mapping

from systolab.compiler.estimate.facts import Facts
from systolab.compiler.estimate.predictor import DriverWork, Predictor
from systolab.compiler.ir.bindings import ir
from systolab.target.tile import TileTarget


class TilePredictor(Predictor):
    accelerator = "tile"
    operations = frozenset(["linalg.matmul"])

    def __init__(self, target: TileTarget) -> None:
        self._dim = target.dim
        self._cycles: Counter[int] = Counter()

    def step(self, op: ir.OpView, row: int, facts: Facts) -> DriverWork:
        dim, (m, k), (_, n) = self._dim, facts.shape(op.operands[0]), facts.shape(op.operands[1])
        calls = -(-m // dim) * -(-n // dim) * -(-k // dim)
        self._cycles[row] += calls * (4 * dim + 1)  # As the header of rtl/tile/systolic_tile.sv says.
        # A call sends a byte of A, one of B and four of C for each element, and takes four back.
        return DriverWork(calls, copied_bytes=calls * 10 * dim * dim)

    def finish(self) -> Mapping[int, Mapping[str, int]]:
        return {row: {"cycles": cycles} for row, cycles in self._cycles.items()}
