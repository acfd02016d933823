"""Changes element types throughout the IR, without changing any bits."""

from collections.abc import Callable
from functools import cache

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import array_of, is_resource
from systolab.compiler.ir.query import Op, expect, number_of

_TYPED_ATTRIBUTES = ("function_type", "type", "value", "values", "initial_value")


def retype(root: Op, new_element: Callable[[ir.Type], ir.Type]) -> None:
    """Apply `new_element` to the types of all values, functions and constants under `root`."""

    @cache
    def converted(kind: ir.Type) -> ir.Type:
        match kind:
            case ir.RankedTensorType():
                return ir.RankedTensorType.get(kind.shape, new_element(kind.element_type), kind.encoding)
            case ir.UnrankedTensorType():
                return ir.UnrankedTensorType.get(new_element(kind.element_type))
            case ir.MemRefType():
                return ir.MemRefType.get(kind.shape, new_element(kind.element_type), kind.layout, kind.memory_space)
            case ir.FunctionType():
                return ir.FunctionType.get(list(map(converted, kind.inputs)), list(map(converted, kind.results)))
        return new_element(kind)

    def visit(op: ir.Operation) -> ir.WalkResult:
        # Only attributes that may change are fetched: the bindings cannot fetch a tensor of complex numbers.
        may_change = not op.results or converted(op.results[0].type) != op.results[0].type
        if op.name == "memref.global":
            declared = expect(op.attributes["type"], ir.TypeAttr).value
            may_change = converted(declared) != declared
        for value in [*op.results, *(value for region in op.regions for block in region for value in block.arguments)]:
            if (kind := converted(value.type)) != value.type:
                value.set_type(kind)
        for name in _TYPED_ATTRIBUTES if may_change and not op.name.startswith("llvm.") else ():
            if name in op.attributes and (attribute := _retyped(op.attributes[name], converted)) is not None:
                op.attributes[name] = attribute
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit)


def _retyped(attribute: ir.Attribute, converted: Callable[[ir.Type], ir.Type]) -> ir.Attribute | None:
    if isinstance(attribute, ir.TypeAttr):
        return ir.TypeAttr.get(converted(attribute.value))
    is_tensor = isinstance(attribute, ir.DenseElementsAttr) or is_resource(attribute)
    if not is_tensor or (kind := converted(attribute.type)) == attribute.type:
        return None
    if isinstance(attribute, ir.DenseElementsAttr) and attribute.is_splat:
        element = ir.IntegerAttr.get(
            expect(kind, ir.ShapedType).element_type, int(number_of(attribute.get_splat_value()))
        )
        return ir.DenseElementsAttr.get_splat(kind, element)
    array = array_of(attribute)
    return None if array is None else ir.DenseElementsAttr.get(np.array(array).reshape(-1).view(np.uint8), type=kind)
