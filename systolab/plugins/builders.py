"""What blocks' verifiers and lowerings have in common. Each builder works at the current insertion point."""

from collections.abc import Callable, Sequence

from systolab.compiler.blocks.driver_calls import call_driver
from systolab.compiler.dialect.require import RequireOp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir, scf
from systolab.compiler.ir.indexing import identity
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import Size, shaped_type


def is_tensor(value: ir.Value, *elements: str, rank: int | None = None) -> bool:
    """Whether it is a ranked tensor of one of these element types, such as `"i16"`."""
    kind = value.type
    return isinstance(kind, ir.RankedTensorType) and str(kind.element_type) in elements and rank in (None, kind.rank)


def call(function: str, *arguments: ir.Value | int, into: ir.Value | Sequence[ir.Value]) -> list[ir.Value]:
    """Call a function of the block's driver, and return the tensors that it filled.

    C gets each tensor as a pointer to dense row-major data and each integer as an `int64_t`, and then a pointer to
    new memory for each tensor of `into`, which gives only a shape and a type.
    """
    return call_driver(function, list(map(build.index, arguments)), [into] if isinstance(into, ir.Value) else into)


def require(condition: ir.Value, message: str, *numbers: Size) -> None:
    """Unless `condition` holds when the program runs, refuse with `message`, which has a `{}` for each number."""
    RequireOp(condition, list(map(build.index, numbers)), ir.StringAttr.get(message))


def host_work(op: ir.OpView, name: str, reason: str) -> ir.Location:
    """Enter this around what the host does on behalf of `op`, so that the report lists it by name and reason."""
    return origin_of(op).host_work(name, reason)


def elementwise(inputs: Sequence[ir.Value], element: ir.Type, compute: Callable[..., ir.Value]) -> ir.Value:
    """A new tensor with the shape of the inputs. `compute` takes an element of each."""
    operands = [(value, identity(shaped_type(value).rank)) for value in inputs]
    return build.tabulate(build.sizes(inputs[0]), element, operands, compute)


def generate(shape: Sequence[Size], element: ir.Type, compute: Callable[..., ir.Value]) -> ir.Value:
    """A new tensor. `compute` takes the indices of an element."""

    def position(axis: int) -> ir.Value:
        attributes = {"dim": ir.IntegerAttr.get(build.integer(64), axis)}
        return ir.Operation.create("linalg.index", [ir.IndexType.get()], attributes=attributes).result

    return build.tabulate(shape, element, [], lambda: compute(*map(position, range(len(shape)))))


def loop(
    stop: Size, state: Sequence[ir.Value], step: Callable[..., Sequence[ir.Value]], *, start: int = 0, stride: int = 1
) -> list[ir.Value]:
    """An `scf.for`. `step` takes the index and the state, and returns the next state."""
    op = scf.ForOp(build.index(start), build.index(stop), build.index(stride), list(state))
    with ir.InsertionPoint(op.body):
        scf.YieldOp(list(step(op.induction_variable, *op.inner_iter_args)))
    return list(op.results)
