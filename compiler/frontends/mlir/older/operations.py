"""Today's form of the linalg, tensor, memref and vector operations that `spellings` wrapped in placeholders."""

import math
from collections.abc import Mapping, Sequence

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, memref, tensor, vector
from systolab.compiler.ir.indexing import identity
from systolab.compiler.ir.query import bits, element_type, expect, rank, reassociation_of, static_shape, width_of

_ON_FLOATS = {"abs": "math.absf", "negf": "arith.negf", "max_signed": "arith.maximumf", "min_signed": "arith.minimumf"}
_ON_FLOATS |= {name: f"arith.{name}f" for name in ("add", "sub", "mul", "div")}
_ON_FLOATS |= {"max_unsigned": "arith.maximumf", "min_unsigned": "arith.minimumf"}
_ON_INTEGERS = {"add": "addi", "sub": "subi", "mul": "muli", "div": "divsi", "div_unsigned": "divui"}
_ON_INTEGERS |= {"max_signed": "maxsi", "min_signed": "minsi", "max_unsigned": "maxui", "min_unsigned": "minui"}
_ON_BOOLEANS = {"add": "ori", "mul": "andi"}
_DEFAULT_FUNCTIONS = {"linalg.elemwise_unary": "exp", "linalg.elemwise_binary": "add", "linalg.fill": "identity"}


def rebuild(
    name: str, operands: list[ir.Value], attributes: Mapping[str, ir.Attribute], results: Sequence[ir.Type]
) -> list[ir.Value]:
    if name.endswith(".expand_shape"):
        return [_expand_shape(operands[0], attributes["reassociation"], expect(results[0], ir.ShapedType))]
    if name.startswith("vector."):
        return [_vector_element(operands, is_insert=name == "vector.insertelement")]
    function = _keyword(attributes["fun"]) if "fun" in attributes else _DEFAULT_FUNCTIONS[name]
    unsigned = "cast" in attributes and _keyword(attributes["cast"]) == "cast_unsigned"
    *inputs, init = operands

    def compute(*elements: ir.Value) -> ir.Value:
        return _apply(function, [_cast(element, element_type(init), unsigned) for element in elements[:-1]])

    accessed = [(value, identity(len(static_shape(value)))) for value in inputs]
    result = build.generic(accessed, (init, identity(rank(init))), compute)
    return [result] if isinstance(init.type, ir.RankedTensorType) else []


def _keyword(attribute: ir.Attribute) -> str:
    """`add`, of `#linalg.binary_fn<add>`."""
    return str(attribute).partition("<")[2].removesuffix(">")


def _apply(function: str, values: list[ir.Value]) -> ir.Value:
    kind = values[0].type
    match function:
        case "identity":
            return values[0]
        case "square":
            return _apply("mul", values * 2)
        case "reciprocal":
            return _apply("div", [build.scalar(kind, 1), *values])
    if isinstance(kind, ir.FloatType):
        name = _ON_FLOATS.get(function, f"math.{function}")
    else:
        name = "arith." + (_ON_INTEGERS | _ON_BOOLEANS if width_of(kind) == 1 else _ON_INTEGERS)[function]
    return ir.Operation.create(name, [kind], values).result


def _cast(value: ir.Value, kind: ir.Type, unsigned: bool) -> ir.Value:
    if value.type == kind:
        return value
    match isinstance(value.type, ir.FloatType), isinstance(kind, ir.FloatType):
        case True, True:
            return (arith.extf if width_of(kind) > bits(value) else arith.truncf)(kind, value)
        case True, False:
            return (arith.fptoui if unsigned else arith.fptosi)(kind, value)
        case False, True:
            return (arith.uitofp if unsigned else arith.sitofp)(kind, value)
    return build.cast(value, width_of(kind), unsigned)


def _expand_shape(source: ir.Value, reassociation: ir.Attribute, kind: ir.ShapedType) -> ir.Value:
    """A group could hold one dynamic size, which followed from the others."""
    dynamic: list[ir.Value] = []
    for axis, group in enumerate(reassociation_of(reassociation)):
        sizes = [kind.shape[position] for position in group]
        known = [size for size in sizes if not kind.is_dynamic_size(size)]
        if len(known) < len(sizes):
            dynamic.append(arith.divui(build.index(build.size(source, axis)), build.index(math.prod(known) or 1)))
    expand = memref.expand_shape if isinstance(kind, ir.MemRefType) else tensor.expand_shape
    return expand(kind, source, expect(reassociation, ir.ArrayAttr), dynamic, kind.shape)


def _vector_element(operands: list[ir.Value], is_insert: bool) -> ir.Value:
    values, positions = operands[: 1 + is_insert], operands[1 + is_insert :]
    index = ir.IndexType.get()
    positions = [at if at.type == index else arith.index_cast(index, at) for at in positions]
    unknown = [ir.ShapedType.get_dynamic_size()] * len(positions)
    if is_insert:
        return vector.insert(values[0], values[1], positions, unknown)
    return vector.extract(values[0], positions, unknown)
