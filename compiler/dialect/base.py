"""The dialect itself, and what its operations share: verifiers and memory effects."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from systolab.compiler.ir.bindings import ext, ir

_MOST_REMEMBERED = 4096
_View = TypeVar("_View", bound=ir.OpView)


class Standalone(ext.Dialect, name="standalone"):
    """The bindings take a falsy attribute (empty, or `false`) for a missing one, so give such a field a default."""


def verifier(faults: Callable[[_View], Iterable[str]]) -> Callable[[_View], bool]:
    """Make a `verify_region_invariants` method from a generator of error messages, of which the first is reported.

    MLIR calls that one after it has checked the operation's annotations, and `verify_invariants` before.
    """

    def verify_region_invariants(op: _View) -> bool:
        fault = next(iter(faults(op)), None)
        if fault is not None:
            op.location.emit_error(f"'{op.operation.name}' op {fault}")
        return fault is None

    return verify_region_invariants


def attribute_verifier(faults: Callable[[_View], Iterable[str]]) -> Callable[[_View], bool]:
    """A `verifier` for faults that depend only on the attributes, and on which of the operands are the same value.

    A network's layers pass through dozens of passes unchanged, so it remembers the operations that it has verified.
    """
    verify = verifier(faults)
    sound: set[Hashable] = set()

    def verify_region_invariants(op: _View) -> bool:
        attributes, operands = op.attributes, list(op.operands)
        key = op.operation.name, *map(operands.index, operands), *(f"{name}={attributes[name]}" for name in attributes)
        if key not in sound and verify(op):
            if len(sound) == _MOST_REMEMBERED:
                sound.clear()
            sound.add(key)
        return key in sound

    return verify_region_invariants


@dataclass(frozen=True)
class Accesses:
    """A trait: the operands, by position, whose memory an operation reads and writes."""

    reads: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    device: bool = False
    """Whether it also changes state outside the program, which keeps it alive and in order."""

    def attach(self, op_name: str) -> None:
        class Effects(ir.MemoryEffectsOpInterface):
            @staticmethod
            def get_effects(op: ir.Operation, effects: ir.MemoryEffectInstancesList) -> None:
                for position in self.reads:
                    effects.append(ir.MemoryEffect.Read, op.op_operands[position])
                for position in self.writes:
                    effects.append(ir.MemoryEffect.Write, op.op_operands[position])
                if self.device:
                    effects.append(ir.MemoryEffect.Write)

        Effects.attach(op_name)
