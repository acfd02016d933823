"""The cycles of the host's operations on the soc's core.

Arithmetic is priced from `core_table`, and a loop nest's misses by `core_cache`. The constants here were fitted to the
RTL, and `python -m benchmarks.soc` holds them against it.
"""

from dataclasses import dataclass
from math import prod

from systolab.compiler.estimate.core_cache import BLOCK_BYTES, LINE_BYTES, Stream, misses_per_iteration
from systolab.compiler.estimate.core_table import CYCLES
from systolab.compiler.estimate.facts import Facts, Unknown, width_of
from systolab.compiler.estimate.host_cost import COPIES_OPERAND, COPIES_RESULT, FREE, SCALAR_ACCESSES, HostCosts
from systolab.compiler.estimate.predictor import DriverWork
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.indexing import loops_in
from systolab.compiler.ir.query import body, element_type, find, producer
from systolab.compiler.ir.structured import Structured

_LOOP = 13.0
"""An iteration's counting, addressing and branching, with indices of 64 bits."""
_ACCESS = 2.0
_MISS, _BUFFERED_MISS = 17, 15
"""Beyond memory's latency; and a miss whose line came with the burst of an earlier one."""
_WRITES_IN_FLIGHT = 16
_COLD_MISSES = 4
"""For the instructions of a loop nest."""
_COMMAND = 1700
"""One call of the driver."""
_SUBMISSION, _OPENING, _BINDING = (400, 8), (327, 8), (161, 5)
"""The cycles and the cache misses of running a part of a recorded stream, of opening it, and of each argument."""
_BLOCKED_WORK, _BLOCK_ROWS, _BLOCK_LANES = 4096, 4, 2
"""From this many iterations on, the vectorizer keeps such a block of a reduction's results in registers."""
_BLOCKED_INTEGER_MAC, _SPILLS = 7.0, 55.0
"""A whole multiply-add of such a block; and what saving the block around calls of soft float adds to one."""

_LIKE = {
    alias: name
    for name, aliases in {
        "arith.addf": "subf",
        "arith.maximumf": "minimumf",
        "arith.maxnumf": "minnumf",
        "arith.sitofp": "uitofp",
        "arith.fptosi": "fptoui",
        "arith.divsi": "divui remsi remui ceildivsi ceildivui floordivsi",
        "arith.shli": "shrsi shrui",
        "arith.maxsi": "minsi maxui minui select absi",
        "math.absf": "negf copysign",
        "math.floor": "ceil trunc",
        "math.log": "log2 log10",
        "math.sin": "cos",
        "math.atan": "asin acos",
    }.items()
    for alias in aliases.split()
}


@dataclass(frozen=True)
class CoreCosts(HostCosts):
    memory_latency: int

    def of_driver(self, work: DriverWork) -> float:
        steps = (work.streams, _SUBMISSION), (work.bindings > 0, _OPENING), (work.bindings, _BINDING)
        streams = sum(count * (cycles + misses * self.memory_latency) for count, (cycles, misses) in steps)
        return streams + (work.calls - work.streams) * _COMMAND + self._copy(work.copied_bytes)

    def of_operation(self, op: ir.OpView, facts: Facts) -> float:
        name = op.operation.name
        if name in COPIES_OPERAND:
            return self._copy(facts.bytes(op.operands[0]))
        if name in COPIES_RESULT or name == "linalg.copy":
            return self._copy(facts.bytes(op.results[0] if op.results else op.operands[-1]))
        if name == "linalg.fill":
            return self._stores(facts.bytes(op.operands[-1]) / 4)
        if nest := Structured.of(op):
            return self._nest(nest, facts)
        if name.startswith("linalg.") or name == "tensor.generate":
            steps = sum(map(_step_cycles, body(op).operations if op.regions else ()))
            iteration = _LOOP + _ACCESS * len(op.operands) + steps
            return max(map(facts.elements, (*op.operands, *op.results))) * iteration
        if op.regions:
            raise Unknown
        cycles = _step_cycles(op)
        return cycles and cycles * max(
            map(facts.elements, op.results if name not in SCALAR_ACCESSES else ()), default=1
        )

    def _stores(self, count: float) -> float:
        """The write buffer lets no more through."""
        return count * max((self.memory_latency + 3) / _WRITES_IN_FLIGHT, 2)

    def _copy(self, size: int) -> float:
        blocks, lines = size / BLOCK_BYTES, size / LINE_BYTES
        return max(size / 4 * 3.5 + blocks * (self.memory_latency + 2) + lines * _BUFFERED_MISS, self._stores(size / 4))

    def _nest(self, nest: Structured, facts: Facts) -> float:
        operands, arguments = list(nest.op.operands), nest.body.arguments
        places = (nest.axes_of(loop)[0] for loop in range(nest.loop_count))
        sizes = [facts.shape(operands[operand])[axis] for operand, axis in places]
        if not (iterations := prod(sizes)):
            return 0
        read = [
            position
            for position, argument in enumerate(arguments)
            if any(True for _ in argument.uses) and loops_in(nest.accesses[position])
        ]
        loops = [(loop, size, 1) for loop, size in enumerate(sizes) if size > 1]
        steps = sum(map(_step_cycles, find(nest.op, lambda name: not name.startswith("linalg."))))
        work = steps + _LOOP + _ACCESS * (len(read) + len(nest.outputs))
        if nest.reduction and iterations >= _BLOCKED_WORK and nest.accesses[-1] and nest.sums_products():
            kind = element_type(nest.outputs[0])
            is_word = isinstance(kind, ir.IntegerType) and kind.width <= 32
            spills = _SPILLS if isinstance(kind, ir.FloatType) else _ACCESS
            loops, work = _blocked(nest, sizes), _BLOCKED_INTEGER_MAC if is_word else steps + spills
            read = [position for position in read if position < len(nest.inputs)]
        elif loops:
            work += _LOOP / loops[-1][1]
        streams = [_stream(nest, position, facts) for position in read]
        far, near = misses_per_iteration(streams, loops)
        misses = far * (self.memory_latency + _MISS) + near * _BUFFERED_MISS
        iteration = max(work + misses, 0 if nest.reduction else self._stores(len(nest.outputs)))
        return iterations * iteration + _COLD_MISSES * (self.memory_latency + _MISS)


def _blocked(nest: Structured, sizes: list[int]) -> list[tuple[int, int, int]]:
    """The loops of the vectorizer's kernel, as (loop, trips, step)."""
    *others, lane = loops_in(nest.accesses[-1])
    rows = [loop for loop in others if sizes[loop] > 1][-1:]
    block = {**dict.fromkeys(rows, _BLOCK_ROWS), lane: _BLOCK_LANES if rows else _BLOCK_ROWS}
    outer = [loop for loop in others if loop not in rows]
    order = [(loop, block.get(loop, 1)) for loop in (*outer, lane, *rows, *nest.reduction)]
    within = [(loop, min(step, sizes[loop]), 1) for loop, step in block.items()]
    return [*((loop, -(-sizes[loop] // step), step) for loop, step in order), *within]


def _stream(nest: Structured, position: int, facts: Facts) -> Stream:
    value = nest.op.operands[position]
    shape, element = facts.shape(value), -(-width_of(element_type(value)) // 8)
    strides = [element * prod(shape[axis + 1 :]) for axis in range(len(shape))]
    subscripts = list(zip(nest.accesses[position], strides, strict=True))
    return {loop: sum(index.step(loop) * stride for index, stride in subscripts) for loop in range(nest.loop_count)}


def _step_cycles(op: ir.OpView) -> float:
    name = op.operation.name
    dialect, _, operation = name.partition(".")
    if name in SCALAR_ACCESSES:
        # A read along a nest's own index, as in an embedding's row, needs no address worked out anew.
        is_in_order = name == "tensor.extract" and producer(op.operands[-1], "linalg.index") is not None
        return _ACCESS if is_in_order else _ACCESS + _LOOP / 2
    if name in FREE or dialect not in ("arith", "math", "complex", "vector"):
        return 0
    kinds = [element_type(value) for value in (*op.operands, *op.results)]
    floats = [kind for kind in kinds if isinstance(kind, ir.FloatType) and operation != "select"]
    is_wide = max(map(width_of, floats or kinds), default=0) > 32
    if operation == "clampf":
        return 2 * CYCLES["arith.maximumf"]["f64" if is_wide else "f32"]
    costs = CYCLES.get(_LIKE.get(operation, name)) or CYCLES["math.exp" if floats else "arith.addi"]
    narrow, wide = ("f32", "f64") if floats else ("i32", "i64")
    return costs.get(wide if is_wide else narrow) or (1 + is_wide) * min(costs.values())
