"""Small queries on IR, which also tell the type checker what class of operation, type or attribute they return."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar, overload

from systolab.compiler.ir.bindings import ir

Op: TypeAlias = ir.Operation | ir.OpView
"""An operation in either of the bindings' two forms: generic, or as an instance of its own class."""

Size: TypeAlias = int | ir.Value
"""A length: an `int` if it is known at compile time, or else an `index` value."""

_T = TypeVar("_T")
_View = TypeVar("_View", bound=ir.OpView)
_Other = TypeVar("_Other", bound=ir.OpView)
_Attribute = TypeVar("_Attribute", bound=ir.Attribute)


def expect(thing: object, kind: type[_T]) -> _T:
    """Return `thing` as a `kind`, where the verifier or an earlier match has established that it is one."""
    if not isinstance(thing, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(thing).__name__}")
    return thing


@overload
def find(root: Op, *wanted: type[_View]) -> list[_View]: ...
@overload
def find(root: Op, *wanted: str | type[ir.OpView]) -> list[ir.OpView]: ...
@overload
def find(root: Op, wanted: Callable[[str], bool], /) -> list[ir.OpView]: ...
def find(root: Op, *wanted: str | type[ir.OpView] | Callable[[str], bool]) -> Sequence[ir.OpView]:
    """The operations under `root` that have a wanted class or name, or whose name passes a test.

    Inner operations come first. The result is a list, so the caller may change the IR while it iterates.
    """
    first = wanted[0] if wanted else ""
    matches = set(map(_name, wanted)).__contains__ if isinstance(first, str | type) else first
    found = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if matches(op.name):
            found.append(op.opview)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)
    return found


@overload
def producer(value: ir.Value, kind: type[_View], /) -> _View | None: ...
@overload
def producer(value: ir.Value, kind: type[_View], other: type[_Other], /) -> _View | _Other | None: ...
@overload
def producer(value: ir.Value, *kinds: str | type[ir.OpView]) -> ir.OpView | None: ...
def producer(value: ir.Value, *kinds: str | type[ir.OpView]) -> ir.OpView | None:
    """The operation that defines `value`. If classes or names are given, it must have one of them."""
    owner = value.owner
    if isinstance(owner, ir.Block) or (kinds and owner.operation.name not in map(_name, kinds)):
        return None
    return owner.operation.opview


def _name(kind: object) -> object:
    """The operation name of a class. Comparing names saves making a Python view of each operation that is visited."""
    return getattr(kind, "OPERATION_NAME", kind)


def attribute(op: Op, name: str, kind: type[_Attribute]) -> _Attribute:
    """An attribute that `op` is known to have, of a known class."""
    return expect(op.attributes[name], kind)


def int_attribute(op: Op, name: str) -> int:
    return attribute(op, name, ir.IntegerAttr).value


def string_attribute(op: Op, name: str) -> str:
    return attribute(op, name, ir.StringAttr).value


def number_of(scalar: ir.Attribute) -> float:
    """The value of an integer, float or boolean attribute."""
    return scalar.value if isinstance(scalar, ir.FloatAttr | ir.BoolAttr) else expect(scalar, ir.IntegerAttr).value


def integers_of(array: ir.Attribute) -> list[int]:
    """The elements of an `array<i64: ...>` attribute, or of one with narrower integers."""
    if isinstance(array, ir.DenseBoolArrayAttr | ir.DenseI8ArrayAttr | ir.DenseI16ArrayAttr | ir.DenseI32ArrayAttr):
        return list(array)
    return list(expect(array, ir.DenseI64ArrayAttr))


def reassociation_of(groups: ir.Attribute) -> list[list[int]]:
    """The groups of axes that an `expand_shape` or a `collapse_shape` splits or merges."""
    arrays = (expect(group, ir.ArrayAttr) for group in expect(groups, ir.ArrayAttr))
    return [[expect(axis, ir.IntegerAttr).value for axis in array] for array in arrays]


def width_of(kind: ir.Type) -> int:
    """The number of bits in an integer or float type."""
    return kind.width if isinstance(kind, ir.IntegerType) else expect(kind, ir.FloatType).width


def parent(op: Op) -> ir.Operation:
    """The operation that holds `op`, which must not be the top module."""
    return expect(op.operation.parent, ir.Operation)


def shaped_type(value: ir.Value) -> ir.ShapedType:
    """The type of a value that is known to be a tensor, a memref or a vector."""
    return expect(value.type, ir.ShapedType)


def memref_type(value: ir.Value) -> ir.MemRefType:
    return expect(value.type, ir.MemRefType)


def rank(value: ir.Value) -> int:
    return shaped_type(value).rank


def users(value: ir.Value) -> list[ir.OpView]:
    return [use.owner.operation.opview for use in value.uses]


def body(op: Op) -> ir.Block:
    return op.regions[0].blocks[0]


def terminator(block: ir.Block) -> ir.OpView:
    return block.operations[len(block.operations) - 1]


def enclosing(op: Op, name: str) -> ir.Operation:
    """The nearest operation of this name that is or holds `op`."""
    op = op.operation
    while op.name != name:
        op = parent(op)
    return op


def element_type(value: ir.Value) -> ir.Type:
    """The type of a tensor's, memref's or vector's elements, or a scalar's own."""
    return value.type.element_type if isinstance(value.type, ir.ShapedType) else value.type


def bits(value: ir.Value) -> int:
    """The width of a value's elements, which must be integers or floats."""
    return width_of(element_type(value))


def static_shape(value: ir.Value) -> tuple[int | None, ...]:
    """The sizes in a value's type, with None for `?`."""
    if not isinstance(value.type, ir.ShapedType):
        return ()
    return tuple(None if ir.ShapedType.is_dynamic_size(size) else size for size in value.type.shape)


def integer_range(width: int, unsigned: bool) -> tuple[int, int]:
    return (0, 2**width - 1) if unsigned else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)


def replace_op(op: Op, *values: ir.Value) -> None:
    for result, value in zip(op.operation.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.operation.erase()
