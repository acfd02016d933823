"""Constants, between IR and NumPy."""

import binascii
import math

import numpy as np

from systolab.compiler.ir.bindings import arith, ir, tensor
from systolab.compiler.ir.query import element_type, expect, producer, shaped_type
from systolab.signature import Array, DType, dtype_named

_NAMED_DTYPES: dict[str, type] = {
    "i1": np.bool_,
    "index": np.int64,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}


def dtype_of(element: ir.Type) -> DType | None:
    """The NumPy type with the same bytes, if there is one. Signless integers are read as signed."""
    if isinstance(element, ir.IntegerType) and element.width in (8, 16, 32, 64):
        return np.dtype(f"{'u' if element.is_unsigned else 'i'}{element.width // 8}")
    if isinstance(element, ir.BF16Type):
        return dtype_named("bfloat16")
    named = _NAMED_DTYPES.get(str(element))
    return np.dtype(named) if named else None


def type_of(dtype: DType) -> ir.Type:
    """The signless MLIR type with the same bytes."""
    if dtype.kind in "iu":
        return ir.IntegerType.get_signless(8 * dtype.itemsize)
    if dtype.name == "bfloat16":
        return ir.BF16Type.get()
    return next(ir.Type.parse(name) for name, named in _NAMED_DTYPES.items() if named == dtype)


def constant_array(value: ir.Value) -> Array | None:
    """What a scalar or tensor holds, if it is a constant or filled with one. The array may be read-only."""
    if fill := producer(value, "linalg.fill", tensor.SplatOp, tensor.FromElementsOp):
        filler = fill.operands[0]
        is_uniform = fill.operation.name != "tensor.from_elements" or len(fill.operands) == 1
        if is_uniform and shaped_type(value).has_static_shape and filler.type == element_type(value):
            scalar = constant_array(filler)
            return None if scalar is None else np.broadcast_to(scalar, shaped_type(value).shape)
    constant = producer(value, arith.ConstantOp)
    return array_of(constant.attributes["value"]) if constant else None


def constant_int(value: ir.Value) -> int | None:
    """The integer that a scalar, or every element of a tensor, is known to hold, read as signed."""
    constant = producer(value, arith.ConstantOp)
    if constant and isinstance(attribute := constant.attributes["value"], ir.IntegerAttr):
        return int(attribute.value)
    array = constant_array(value)
    if array is None or array.dtype.kind != "i" or array.size == 0:
        return None
    first = array.flat[0]
    return int(first) if not any(array.strides) or (array == first).all() else None


def array_of(attribute: ir.Attribute) -> Array | None:
    """The contents of a number, `dense<...>` or `dense_resource<...>`."""
    kind = attribute.type
    dtype = dtype_of(kind.element_type if isinstance(kind, ir.ShapedType) else kind)
    if dtype is None:
        return None
    if isinstance(attribute, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr):
        return np.array(attribute.value).astype(dtype)
    if isinstance(attribute, ir.DenseElementsAttr):
        return None if dtype.kind in "Vc" else np.asarray(memoryview(attribute)).reshape(attribute.type.shape)
    data = _resource_bytes(attribute)
    if data is None:
        return None
    shape = expect(kind, ir.ShapedType).shape
    return np.frombuffer(data, dtype).reshape(shape) if len(data) == dtype.itemsize * math.prod(shape) else None


def bytes_of(attribute: ir.Attribute) -> memoryview | None:
    """The bytes of a tensor of numbers that are not all the same, without a copy where the bindings allow it."""
    if not isinstance(getattr(attribute, "type", None), ir.ShapedType):
        return None
    if isinstance(attribute, ir.DenseElementsAttr):
        if attribute.is_splat:
            return None
        if isinstance(attribute.type.element_type, ir.BF16Type):  # The bindings expose these only as text.
            _, found, rest = str(attribute).partition('"0x')
            return memoryview(bytes.fromhex(rest[: rest.index('"')])) if found else None
    array = array_of(attribute)
    return None if array is None or array.dtype.kind == "b" else array.reshape(-1).view(np.uint8).data


def is_resource(attribute: ir.Attribute) -> bool:
    """The bindings do not give a `dense_resource<...>` as its own class."""
    return not isinstance(attribute, ir.DenseElementsAttr) and str(attribute).startswith("dense_resource<")


def dense_attribute(array: Array) -> ir.Attribute:
    """A `dense<...>` tensor with the array's bytes."""
    data = np.asarray(array, order="C")
    if data.dtype.kind == "b":
        return ir.DenseElementsAttr.get(data)
    kind = ir.RankedTensorType.get(array.shape, type_of(array.dtype))
    return ir.DenseElementsAttr.get(data.reshape(-1).view(np.uint8), type=kind)


def tensor_constant(array: Array) -> ir.Value:
    attribute = dense_attribute(array)
    return arith.constant(attribute.type, attribute)


def _resource_bytes(attribute: ir.Attribute) -> bytes | None:
    """A resource's data. The bindings expose it only as printed text: `"0x`, four bytes of alignment, then the data."""
    holder = ir.Module.create(ir.Location.unknown())
    holder.operation.attributes["standalone.resource"] = attribute
    text = holder.operation.get_asm(binary=True)
    start = text.rfind(b': "0x')
    return None if start < 0 else binascii.unhexlify(memoryview(text)[start + 13 : text.rindex(b'"')])
