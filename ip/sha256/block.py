from collections.abc import Iterator
from typing import ClassVar

from systolab.plugins import (
    Block,
    Hardware,
    Operand,
    Operation,
    Result,
    Stream,
    call,
    empty,
    integer,
    ir,
    is_tensor,
    size,
    static_shape,
)

from .reference import DIGEST_BYTES, digest_of


class Sha256(Block, name="sha256"):
    """SHA-256 of a message of any length, in 65 cycles for each 64 bytes."""

    hardware = Hardware(
        top="sha256",
        clock="aclk",
        reset="aresetn",
        inputs=[Stream.axi("s_axis", "uint8", 4, last=True, keep=True)],
        outputs=[Stream.axi("m_axis", "uint8", DIGEST_BYTES)],
    )
    # The padding is at least nine bytes.
    cycles: ClassVar = {"sha256_digest": lambda message, length, digest: 65 * -(-(length + 9) // 64) + 2}


class Digest(Operation, dialect=Sha256, name="digest"):
    """The 32 bytes of the message's hash, in the standard's order."""

    digest: Result[ir.RankedTensorType]
    message: Operand[ir.RankedTensorType]

    def faults(self) -> Iterator[str]:
        if not is_tensor(self.message, "i8", "ui8", rank=1):
            yield f"takes a vector of bytes, not {self.message.type}"
        if not is_tensor(self.digest, "i8", "ui8") or static_shape(self.digest) != (DIGEST_BYTES,):
            yield f"gives tensor<{DIGEST_BYTES}xui8>, not {self.digest.type}"

    def reference(self, message: ir.Value) -> ir.Value:
        return digest_of(message)

    def offload(self, message: ir.Value) -> list[ir.Value]:
        return call("sha256_digest", message, size(message, 0), into=empty([DIGEST_BYTES], integer(8)))
