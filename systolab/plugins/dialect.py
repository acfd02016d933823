"""The classes from which a plugin derives its block, its types and its operations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from systolab.compiler.ir.bindings import ext, ir
from systolab.plugins.blame import explain
from systolab.sim.stream.ports import Hardware

Values: TypeAlias = ir.Value | Sequence[ir.Value]


class Block(ext.Dialect, name=""):
    """`class VecAdd(Block, name="vec_add")` is a block, and the dialect of that name. Its docstring describes it."""

    hardware: ClassVar[Hardware]
    matches: ClassVar[Sequence[str]] = ()
    """The names of the ordinary operations that `match` is shown, if the user has asked for the block."""
    cycles: ClassVar[Mapping[str, Callable[..., int]]] = {}
    """The cost model: for each function of the driver, its cycles from its arguments. A tensor comes as its shape.
    A formula with the keyword-only parameter `memory` is also given the target's `Memory`."""

    if TYPE_CHECKING:

        def __init_subclass__(cls, *, name: str) -> None: ...

    @staticmethod
    def match(op: ir.OpView) -> Values | None:
        """Compute the results of `op` with the block's own operations, or return None to leave it alone."""
        return None


# The bindings read any annotation in the next two classes as a field, so these have none.


class Type(ext.Type):
    """`class Q(Type, dialect=VecAdd, name="q7_8")` is `!vec_add.q7_8`, which tensors can hold."""

    storage = ""
    """The built-in type that has its bits, such as `"i16"`. Lowerings, C and NumPy see that instead."""

    if TYPE_CHECKING:

        def __init_subclass__(cls, *, dialect: type[Block], name: str) -> None: ...


class Operation(ext.Operation, traits=[ext.Pure]):
    """`class Add(Operation, dialect=VecAdd, name="add")` is `"vec_add.add"`, a function of tensors and numbers.

    Its annotations declare its results, operands and attributes. A subclass has two lowerings, `reference` and
    `offload`. Each takes the operands, in their storage types, and returns what replaces the results. It may have a
    `guard` too, which takes the same and runs before either, to `require` what only the run can know.
    """

    optional = tuple[str, ...]()
    """The names of attributes that it may have beyond those declared."""

    if TYPE_CHECKING:

        def __init_subclass__(cls, *, dialect: type[Block] = ..., name: str = ...) -> None: ...

    def faults(self) -> Iterable[str]:
        """The verifier: what is wrong, each to follow the words "'vec_add.add' op". Only the first is used."""
        return ()

    def misfit(self) -> str | None:
        """Why the hardware cannot compute this operation, which then stays on the host."""
        return None

    def verify_region_invariants(self) -> bool:
        """MLIR calls this once the annotations are known to hold, and `verify_invariants` before."""
        try:
            fault = next(iter(self._stray_attributes()), None) or next(iter(self.faults() or ()), None)
        except Exception as error:  # It must not unwind through MLIR's verifier.
            fault = f"cannot be verified: {explain(error, self._dialect_obj.name)}"
        if fault is not None:
            self.location.emit_error(f"'{self.operation.name}' op {fault}")
        return fault is None

    def _stray_attributes(self) -> Iterable[str]:
        """So that a misspelt optional attribute is not taken for an absent one."""
        known = {*self.optional, *(field.name for field in self._fields), "operandSegmentSizes", "resultSegmentSizes"}
        return (f"has no attribute '{name}'" for name in self.attributes if name not in known and "." not in name)
