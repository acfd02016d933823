"""Takes large constants out of the LLVM dialect, so that they reach the object file as raw bytes and never as text."""

from systolab.compiler.host.codegen.elf import Pieces
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import bytes_of
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import attribute, body, find, int_attribute, string_attribute

SYMBOL = "systolab_constants"
ALIGNMENT = 1024
"""Of each constant in the pool. It is that of DMA memory, so a device could read one where it lies."""

_LEAST_BYTES = 4096
_MOST_BYTES = 2000 * 2**20
"""Code reaches its data by signed 32-bit offsets, which must span the pool and the rest of the executable."""


def extract(module: ir.Operation) -> Pieces:
    """Replace each large private constant by an offset from `SYMBOL`, and return the bytes that it must stand for."""
    pool: list[bytes | memoryview] = []
    offsets: dict[str, int] = {}
    size = 0
    for op in list(filter(_is_private_constant, body(module))):
        data = bytes_of(op.attributes["value"])
        if data is None or len(data) < _LEAST_BYTES:
            continue
        padding = -size % ALIGNMENT
        offsets[string_attribute(op, "sym_name")] = size + padding
        pool += [bytes(padding), data]
        size += padding + len(data)
        if size > _MOST_BYTES:
            limit = f"the limit is {_MOST_BYTES >> 20:,} MiB; pass some as inputs"
            raise error_at(op, f"with this one the program's constants have {size / 2**20:,.0f} MiB, and {limit}")
        op.erase()
    if pool:
        _declare(module, size)
        for op in find(module, "llvm.mlir.addressof"):
            if (offset := offsets.get(attribute(op, "global_name", ir.FlatSymbolRefAttr).value)) is not None:
                _point_into_pool(op, offset)
    return pool


def _is_private_constant(op: ir.OpView) -> bool:
    attributes = op.attributes
    if op.operation.name != "llvm.mlir.global" or "constant" not in attributes or "value" not in attributes:
        return False
    alignment = int_attribute(op, "alignment") if "alignment" in attributes else 1
    is_plain = alignment <= ALIGNMENT and int_attribute(op, "addr_space") == 0
    # The bindings cannot fetch complex numbers, which are structs here.
    return is_plain and "private" in str(attributes["linkage"]) and "struct" not in str(attributes["global_type"])


def _declare(module: ir.Operation, size: int) -> None:
    fields = f"@{SYMBOL}() {{alignment = {ALIGNMENT} : i64}} : !llvm.array<{size} x i8>"
    holder = ir.Module.parse(f"llvm.mlir.global external hidden constant {fields}")
    holder.body.operations[0].move_before(body(module).operations[0])


def _point_into_pool(address: ir.OpView, offset: int) -> None:
    address.attributes["global_name"] = ir.FlatSymbolRefAttr.get(SYMBOL)
    byte, word = ir.IntegerType.get_signless(8), ir.IntegerType.get_signless(64)
    with ir.InsertionPoint.after(address), address.location:
        distance = ir.Operation.create("llvm.mlir.constant", [word], [], {"value": ir.IntegerAttr.get(word, offset)})
        attributes = {
            "elem_type": ir.TypeAttr.get(byte),
            "rawConstantIndices": ir.DenseI32ArrayAttr.get([-(2**31)]),  # The mark of an index that is an operand.
        }
        operands = [address.result, distance.result]
        moved = ir.Operation.create("llvm.getelementptr", [address.result.type], operands, attributes)
    address.result.replace_all_uses_except(moved.result, moved)
