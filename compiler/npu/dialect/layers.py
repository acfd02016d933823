"""The npu's layers, and the DMA memory in which they work. An address is an `index`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from systolab.compiler.dialect.base import Accesses, Standalone, attribute_verifier, verifier
from systolab.compiler.ir.bindings import ext, ir
from systolab.compiler.ir.polynomial import number
from systolab.compiler.ir.query import element_type, expect, shaped_type, static_shape
from systolab.compiler.npu.dialect import records
from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.scheduling.schedule import Schedule
from systolab.isa.numbers import Number

_SCHEDULE = "schedule"
_DEVICE = [Accesses(device=True)]


class LayerOp(Standalone.Operation, name="npu_layer", traits=_DEVICE):
    """Runs a `Layer`, whose fields are its attributes. It may also have a `schedule`, as a user writes it."""

    values: Sequence[ext.Operand[ir.IndexType]]

    @staticmethod
    def emit(layer: Layer, schedule: Schedule | None = None) -> "LayerOp":
        operands, attributes = records.write(layer)
        op = expect(ir.Operation.create(LayerOp.OPERATION_NAME, [], operands, attributes).opview, LayerOp)
        if schedule:
            op.set_schedule(schedule, layer)
        return op

    def layer(self, resolve: Callable[[ir.Value], Number] = number) -> Layer:
        return records.read(Layer, self, resolve, ignore=_SCHEDULE)

    def schedule(self, layer: Layer) -> Schedule | None:
        if _SCHEDULE not in self.attributes:
            return None
        text = self.attributes[_SCHEDULE]
        return Schedule(1, 1).changed(text.value if isinstance(text, ir.StringAttr) else str(text), layer)

    def set_schedule(self, schedule: Schedule, layer: Layer) -> None:
        self.attributes[_SCHEDULE] = ir.StringAttr.get(schedule.describe(layer))

    @attribute_verifier
    def verify_region_invariants(self) -> Iterator[str]:
        try:
            layer = self.layer()
            yield from layer.faults()
            self.schedule(layer)
        except ValueError as fault:
            yield str(fault)


class AllocateOp(Standalone.Operation, name="npu_allocate", traits=_DEVICE):
    address: ext.Result[ir.IndexType]
    bytes: ext.Operand[ir.IndexType]


class FreeOp(Standalone.Operation, name="npu_free", traits=_DEVICE):
    """Frees DMA memory. Commands that are already queued may still use it."""

    address: ext.Operand[ir.IndexType]


class UploadOp(Standalone.Operation, name="npu_upload", traits=_DEVICE):
    """Allocates DMA memory, and puts a tensor there in row-major order."""

    address: ext.Result[ir.IndexType]
    tensor: ext.Operand[ir.RankedTensorType]

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        return _element_faults(self.tensor)


class DownloadOp(Standalone.Operation, name="npu_download", traits=_DEVICE):
    """The tensor that DMA memory holds in row-major order."""

    tensor: ext.Result[Any]
    values: Sequence[ext.Operand[ir.IndexType]]
    """The address, and then the sizes that the tensor's type leaves open."""

    @property
    def address(self) -> ir.Value:
        return self.operands[0]

    @property
    def sizes(self) -> list[ir.Value]:
        return list(self.operands)[1:]

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        if not isinstance(self.tensor.type, ir.RankedTensorType):
            yield f"needs its result to be a tensor, but it is {self.tensor.type}"
        if len(self.operands) != 1 + static_shape(self.tensor).count(None):
            yield "needs an address, and a size for each `?` of its shape"
        yield from _element_faults(self.tensor)


class CopyInOp(Standalone.Operation, name="npu_copy_in", traits=[Accesses(reads=(1,), device=True)]):
    """One `memcpy` to DMA memory."""

    address: ext.Operand[ir.IndexType]
    buffer: ext.Operand[ir.MemRefType]

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        return _buffer_faults(self.buffer)


class CopyOutOp(Standalone.Operation, name="npu_copy_out", traits=[Accesses(writes=(1,), device=True)]):
    """One `memcpy` from DMA memory, after the commands that write there have completed."""

    address: ext.Operand[ir.IndexType]
    buffer: ext.Operand[ir.MemRefType]

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        return _buffer_faults(self.buffer)


def _element_faults(value: ir.Value) -> Iterator[str]:
    if str(element_type(value)) not in ("i8", "i32", "f32"):
        yield f"needs elements of i8, i32 or f32, but has {value.type}"


def _buffer_faults(buffer: ir.Value) -> Iterator[str]:
    if buffer.type != ir.MemRefType.get(
        shaped_type(buffer).shape, shaped_type(buffer).element_type, loc=ir.Location.unknown(buffer.context)
    ):
        yield f"needs a memref with the identity layout, but has {buffer.type}"
    yield from _element_faults(buffer)
