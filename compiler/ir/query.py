"""Small questions about IR."""

from collections.abc import Callable

from systolab.compiler.ir.bindings import ir

Size = int | ir.Value
"""A length: an `int` where the compiler knows it, and an `index` value where only the run does."""


def find(root: ir.Operation, wanted: str | Callable[[str], bool]) -> list[ir.OpView]:
    """The operations under `root` with a wanted name, inner ones first. The caller may then change the IR."""
    matches = wanted.__eq__ if isinstance(wanted, str) else wanted
    found = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if matches(op.name):
            found.append(op.opview)
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)
    return found


def producer(value: ir.Value, *names: str) -> ir.OpView | None:
    """The operation that defines `value`, provided that it has one of `names`, if any are given."""
    owner = value.owner
    if isinstance(owner, ir.Block) or (names and owner.operation.name not in names):
        return None
    return owner.operation.opview


def users(value: ir.Value) -> list[ir.OpView]:
    return [use.owner.operation.opview for use in value.uses]


def body(op: ir.Operation) -> ir.Block:
    return op.regions[0].blocks[0]


def terminator(block: ir.Block) -> ir.OpView:
    return block.operations[len(block.operations) - 1]


def enclosing(op: ir.Operation, name: str) -> ir.Operation:
    """The nearest operation of this name that is or holds `op`."""
    op = op.operation
    while op.name != name:
        op = op.parent
    return op


def element_type(value: ir.Value) -> ir.Type:
    """The type of a tensor's, memref's or vector's elements, or a scalar's own."""
    return value.type.element_type if isinstance(value.type, ir.ShapedType) else value.type


def bits(value: ir.Value) -> int:
    return int(element_type(value).width)


def static_shape(value: ir.Value) -> tuple[int | None, ...]:
    """The sizes in a value's type, with None for `?`."""
    if not isinstance(value.type, ir.ShapedType):
        return ()
    return tuple(None if ir.ShapedType.is_dynamic_size(size) else size for size in value.type.shape)


def integer_range(width: int, unsigned: bool) -> tuple[int, int]:
    return (0, 2**width - 1) if unsigned else (-(2 ** (width - 1)), 2 ** (width - 1) - 1)


def replace_op(op: ir.Operation, *values: ir.Value) -> None:
    for result, value in zip(op.operation.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.operation.erase()
