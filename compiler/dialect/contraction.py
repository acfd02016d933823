"""`standalone.contraction`: the one form in which accelerators receive matmuls, convolutions and the like."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from systolab.compiler.dialect.base import Standalone, verifier
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ext, ir
from systolab.compiler.ir.constants import constant_int
from systolab.compiler.ir.indexing import Access, from_map, is_plain, loops_in, to_map
from systolab.compiler.ir.query import Size, bits, element_type, expect, int_attribute, shaped_type, static_shape

_COUNTED_MACS = "standalone.macs"


class ContractionOp(Standalone.Operation, name="contraction", traits=[ext.Pure]):
    """`init + Σ (lhs - lhs_zero_point)·(rhs - rhs_zero_point)`, wrapping in `init`'s type. See `Contraction`."""

    output: ext.Result[Any]
    lhs: ext.Operand[ir.RankedTensorType]
    rhs: ext.Operand[ir.RankedTensorType]
    lhs_zero_point: ext.Operand[ir.RankedTensorType]
    rhs_zero_point: ext.Operand[ir.RankedTensorType]
    init: ext.Operand[ir.RankedTensorType]
    indexing_maps: ir.ArrayAttr
    """One for each operand."""
    unsigned: Any
    """`array<i1: lhs, rhs>`."""
    padding: Any = ext.attribute(default_factory=lambda: ir.DenseI64ArrayAttr.get([]))
    """`array<i64: ...>`: before and after each axis of `lhs`, or nothing."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        maps = [m for m in self.indexing_maps if isinstance(m, ir.AffineMapAttr)]
        if not len(maps) == len(self.indexing_maps) == len(self.operands):
            yield "needs an indexing map for each operand"
        if any(from_map(m) is None or m.value.n_dims != maps[0].value.n_dims for m in maps):
            yield "needs linear indexing maps over the same loops"
        if not isinstance(self.unsigned, ir.DenseBoolArrayAttr) or len(self.unsigned) != 2:
            yield "needs `unsigned` to be two booleans"
        if not isinstance(self.padding, ir.DenseI64ArrayAttr) or len(self.padding) not in (0, 2 * self.lhs.type.rank):
            yield "needs `padding` to be empty, or two numbers for each axis of lhs"
        if _COUNTED_MACS in self.attributes and not isinstance(self.attributes[_COUNTED_MACS], ir.IntegerAttr):
            yield f"needs `{_COUNTED_MACS}` to be an integer"
        if self.output.type != self.init.type:
            yield "needs its result to have the type of init"
        yield from Contraction.of(self).faults()


@dataclass(frozen=True)
class Factor:
    """One side of the product: `tensor[subscripts] - zero_point[zero_point_subscripts]`."""

    tensor: ir.Value
    """Of i8 or i16."""
    subscripts: Access
    unsigned: bool = False
    zero_point: ir.Value | None = None
    """A tensor, or None for 0. If it has `tensor`'s element type it shares its signedness; a wider one is signed."""
    zero_point_subscripts: Access = ()
    """Loops that both this factor and the result use: none for a whole tensor, one for each channel."""

    @property
    def zero_point_is_narrow(self) -> bool:
        """Whether the zero point is a value that the tensor itself could hold."""
        return self.zero_point is None or bits(self.zero_point) == bits(self.tensor)


@dataclass(frozen=True)
class Contraction:
    """A `ContractionOp` as plain values. Loops are numbers, and those that the result lacks are summed over."""

    lhs: Factor
    """The side with the windows, in a convolution."""
    rhs: Factor
    init: ir.Value
    subscripts: Access
    """Of `init` and the result: distinct loops."""
    padding: tuple[tuple[int, int], ...] = ()
    """Before and after each axis of `lhs`, whose subscripts count from the padded edge. It adds nothing to the sum."""
    counted_macs: int | None = None
    """The multiply-adds that the program asks for, if they are fewer than the loops make."""

    @staticmethod
    def of(op: ContractionOp) -> "Contraction":
        lhs, rhs, lhs_zero, rhs_zero, result = (from_map(expect(m, ir.AffineMapAttr)) or () for m in op.indexing_maps)
        edges = list(op.padding)

        def factor(tensor: ir.Value, at: Access, unsigned: bool, zero_point: ir.Value, zero_at: Access) -> Factor:
            if constant_int(zero_point) == 0:
                return Factor(tensor, at, unsigned)
            return Factor(tensor, at, unsigned, zero_point, zero_at)

        return Contraction(
            factor(op.lhs, lhs, op.unsigned[0], op.lhs_zero_point, lhs_zero),
            factor(op.rhs, rhs, op.unsigned[1], op.rhs_zero_point, rhs_zero),
            op.init,
            result,
            tuple(zip(edges[::2], edges[1::2], strict=True)) if any(edges) else (),
            int_attribute(op, _COUNTED_MACS) if _COUNTED_MACS in op.attributes else None,
        )

    def emit(self) -> ir.Value:
        """Create the operation, and return its result."""
        sides = self.lhs, self.rhs
        zero_points = [_zero_like(side.tensor) if side.zero_point is None else side.zero_point for side in sides]
        accesses = [*(side.subscripts for side in sides), *(side.zero_point_subscripts for side in sides)]
        maps = [to_map(subscripts, len(self.loops)) for subscripts in (*accesses, self.subscripts)]
        op = ContractionOp(
            self.init.type,
            self.lhs.tensor,
            self.rhs.tensor,
            *zero_points,
            self.init,
            ir.ArrayAttr.get(maps),
            ir.DenseBoolArrayAttr.get([side.unsigned for side in sides]),
            padding=ir.DenseI64ArrayAttr.get([edge for edges in self.padding for edge in edges]),
        )
        if self.counted_macs is not None:
            op.attributes[_COUNTED_MACS] = ir.IntegerAttr.get(build.integer(64), self.counted_macs)
        return op.output

    @cached_property
    def loops(self) -> list[int]:
        return loops_in(self.subscripts + self.lhs.subscripts + self.rhs.subscripts)

    @cached_property
    def batch(self) -> list[int]:
        """The result's loops that both sides use, in the result's order, like `rows` and `columns`."""
        lhs, rhs = loops_in(self.lhs.subscripts), loops_in(self.rhs.subscripts)
        return [loop for loop in loops_in(self.subscripts) if loop in lhs and loop in rhs]

    @cached_property
    def rows(self) -> list[int]:
        return [loop for loop in loops_in(self.subscripts) if loop not in loops_in(self.rhs.subscripts)]

    @cached_property
    def columns(self) -> list[int]:
        return [loop for loop in loops_in(self.subscripts) if loop not in self.batch + self.rows]

    @cached_property
    def reduction(self) -> list[int]:
        """The loops that are summed over, in the order in which `rhs` holds them."""
        parallel = loops_in(self.subscripts)
        return [loop for loop in loops_in(self.rhs.subscripts + self.lhs.subscripts) if loop not in parallel]

    @property
    def is_depthwise(self) -> bool:
        """Whether it slides windows, and no window is used by more than one filter."""
        has_windows = any(len(index.terms) > 1 for index in self.lhs.subscripts)
        return has_windows and bool(self.batch) and all(self.static_size(loop) == 1 for loop in self.columns)

    @property
    def is_empty(self) -> bool:
        """Whether it is known to have no products, so that its result is `init`."""
        return any(self.static_size(loop) == 0 for loop in self.loops)

    def static_size(self, loop: int) -> int | None:
        known = (static_shape(value)[axis] for value, axis in self._axes_of(loop))
        return next((length for length in known if length is not None), None)

    def size(self, loop: int) -> Size:
        """A loop's length. For a dynamic one this creates operations."""
        known = self.static_size(loop)
        return build.size(*self._axes_of(loop)[0]) if known is None else known

    def macs(self) -> Size:
        if self.counted_macs is not None:
            return self.counted_macs
        return build.product(self.size(loop) for loop in self.loops)

    def faults(self) -> Iterator[str]:
        if not isinstance(element_type(self.init), ir.IntegerType) or bits(self.init) > 64:
            yield f"needs init to hold integers of at most 64 bits, but it is {self.init.type}"
        if not is_plain(self.subscripts) or len(self.subscripts) != shaped_type(self.init).rank:
            yield "needs each axis of init to be a loop of its own"
        for name, side in (("lhs", self.lhs), ("rhs", self.rhs)):
            if str(element_type(side.tensor)) not in ("i8", "i16"):
                yield f"needs {name} to hold i8 or i16, but it is {side.tensor.type}"
            if len(side.subscripts) != shaped_type(side.tensor).rank:
                yield f"has {len(side.subscripts)} subscripts for {name}, which is {side.tensor.type}"
            if side.zero_point is not None:
                yield from self._zero_point_faults(name, side, side.zero_point)
        if any(edge < 0 for edges in self.padding for edge in edges):
            yield "has negative padding"
        if self.padding and (self.lhs.zero_point_subscripts or not self.lhs.zero_point_is_narrow):
            yield "needs a padded lhs to have one zero point, of its own type"
        for loop in self.loops:
            lengths = {static_shape(value)[axis] for value, axis in self._axes_of(loop)}
            if not lengths:
                yield f"has no operand that gives the length of loop d{loop}"
            if len(lengths - {None}) > 1:
                yield f"has operands that disagree on the length of loop d{loop}"

    def _zero_point_faults(self, name: str, side: Factor, zero_point: ir.Value) -> Iterator[str]:
        shared = set(loops_in(side.subscripts)) & set(loops_in(self.subscripts))
        at = side.zero_point_subscripts
        if not isinstance(element_type(zero_point), ir.IntegerType) or bits(zero_point) < bits(side.tensor):
            yield f"needs the zero point of {name} to hold integers at least as wide as {name}'s"
        if not is_plain(at) or static_shape(zero_point)[len(at) :] or not shared.issuperset(loops_in(at)):
            yield f"needs the zero point of {name} to follow loops that both {name} and the result use"

    def _axes_of(self, loop: int) -> list[tuple[ir.Value, int]]:
        """The operands' axes that are exactly as long as a loop."""
        found = [(self.init, axis) for axis, index in enumerate(self.subscripts) if index.loop == loop]
        for side, padding in ((self.rhs, ()), (self.lhs, self.padding)):
            unpadded = (axis for axis in range(len(side.subscripts)) if not padding or not any(padding[axis]))
            found += [(side.tensor, axis) for axis in unpadded if side.subscripts[axis].loop == loop]
        return found


def _zero_like(tensor: ir.Value) -> ir.Value:
    kind = ir.RankedTensorType.get([], element_type(tensor))
    zero = ir.DenseElementsAttr.get_splat(kind, ir.IntegerAttr.get(kind.element_type, 0))
    return ir.Operation.create("arith.constant", [kind], attributes={"value": zero}).result
