"""Hands a program's layers to the cost model, in the order in which they run."""

from collections import deque
from collections.abc import Mapping

from systolab.compiler.estimate.facts import Facts, Shaped
from systolab.compiler.estimate.predictor import DriverWork, Predictor
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.query import producer, static_shape
from systolab.compiler.npu.cost.timeline import Prediction, Timeline
from systolab.compiler.npu.dialect.layers import AllocateOp, DownloadOp, FreeOp, LayerOp, UploadOp
from systolab.compiler.npu.lowering.program import tiling_of
from systolab.compiler.npu.scheduling.schedule import extents
from systolab.compiler.npu.scheduling.tiling import Tiling
from systolab.isa.machine import Size
from systolab.isa.numbers import Number, round_up
from systolab.target.npu import NpuTarget

_ALIGNMENT = 1024


class NpuPredictor(Predictor):
    accelerator = "npu"
    operations = frozenset(op.OPERATION_NAME for op in (AllocateOp, DownloadOp, FreeOp, LayerOp, UploadOp))

    def __init__(self, target: NpuTarget) -> None:
        self._target, self._timeline = target, Timeline(target)
        self._by_row: dict[int, Prediction] = {}
        self._queued: deque[tuple[int, Tiling, tuple[int, int, int]]] = deque()
        """Layers that wait to be timed until those behind them are known, with their rows and their commands."""
        self._open_row: int | None = None
        """The row whose layer was timed last, unless the queues have drained since."""
        self._being_written: set[Number] = set()
        self._next_address = _ALIGNMENT

    def step(self, op: ir.OpView, row: int, facts: Facts) -> DriverWork:
        if isinstance(op, LayerOp):
            return DriverWork(calls=self._run(op, row, facts))
        if isinstance(op, AllocateOp):
            facts.bind(op.results, [self._allocate(facts.integer(op.operands[0]))])
        elif isinstance(op, UploadOp):
            size = facts.bytes(op.operands[0])
            facts.bind(op.results, [self._allocate(size)])
            # Constants start in DMA memory, as they would on a board.
            return DriverWork(copied_bytes=0 if producer(op.operands[0], arith.ConstantOp) else size)
        elif isinstance(op, DownloadOp):
            facts.bind(op.results, [Shaped(facts.completed(static_shape(op.results[0]), op.sizes))])
            if facts.integer(op.operands[0]) in self._being_written:
                self._drain()
            return DriverWork(copied_bytes=facts.bytes(op.results[0]))
        return DriverWork()

    def finish(self) -> Mapping[int, Mapping[str, int]]:
        self._drain()
        return {row: counted.by_name() for row, counted in self._by_row.items()}

    def _run(self, op: LayerOp, row: int, facts: Facts) -> int:
        """Returns how many commands it takes."""

        def resolve(value: ir.Value) -> int:
            # A zero point is data, and has no bearing on time.
            is_data = facts.get(value) is None and _is_zero_point(value)
            return 0 if is_data else facts.integer(value)

        tiling = tiling_of(op, self._target, resolve)
        if 0 in (*tiling.layer.repeats, *(extents(tiling.layer)[axis] for axis in "mxn")):
            return 0
        self._being_written.add(tiling.layer.output.buffer)
        self._queued.append((row, tiling, commands := tiling.as_run().commands()))
        if len(self._queued) == Size.MARKS_HELD:
            self._time_oldest()
        return sum(commands)

    def _time_oldest(self) -> None:
        row, tiling, _ = self._queued.popleft()
        if self._open_row not in (None, row):
            self._timeline.mark()
            self._collect()
        self._open_row = row
        self._timeline.run(tiling, [commands for _, _, commands in self._queued])
        self._collect()

    def _drain(self) -> None:
        while self._queued:
            self._time_oldest()
        if self._open_row is not None:
            self._timeline.mark()
            self._timeline.drain()
            self._collect()
        self._open_row = None
        self._being_written.clear()

    def _collect(self) -> None:
        assert self._open_row is not None
        self._by_row[self._open_row] = self._by_row.get(self._open_row, Prediction()) + self._timeline.collect()

    def _allocate(self, size: int) -> int:
        address = self._next_address
        self._next_address += round_up(max(size, 1), _ALIGNMENT)
        return address


def _is_zero_point(value: ir.Value) -> bool:
    """A zero point comes as a byte, widened to an `index`. Sizes and addresses never do."""
    while cast := producer(value, arith.IndexCastOp, arith.IndexCastUIOp, arith.ExtSIOp, arith.ExtUIOp):
        value = cast.operands[0]
    return str(value.type) == "i8"
