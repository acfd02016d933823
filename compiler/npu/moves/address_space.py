"""Numbers the bytes of all buffers at compile time, so that one integer says which buffer, and where in it."""

from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.index_arithmetic import Integers, Mask
from systolab.signature import Array


@dataclass(eq=False)
class Buffer:
    start: int
    size: int
    contents: ir.Value | Array | None = None
    """What is uploaded to it: a tensor of the host's, or a constant. None if layers write it."""
    address: ir.Value | None = None
    """Its address in DMA memory, once an operation allocates it."""

    def holds(self, addresses: Integers) -> Mask:
        return (self.start <= addresses) & (addresses < self.start + self.size)

    def table(self) -> Integers:
        return np.arange(self.start, self.start + self.size)


@dataclass
class AddressSpace:
    buffers: list[Buffer] = field(default_factory=list)

    def add(self, size: int, contents: ir.Value | Array | None = None) -> Buffer:
        """A number is left out between buffers, so adjacent addresses are always in the same buffer."""
        start = self.buffers[-1].start + self.buffers[-1].size + 1 if self.buffers else 0
        self.buffers.append(Buffer(start, size, contents))
        return self.buffers[-1]

    def constant(self, array: Array) -> Buffer:
        return self.add(array.size, np.ascontiguousarray(array, np.int8))

    def holder(self, address: int) -> Buffer:
        return self.buffers[bisect_right(self.buffers, address, key=lambda buffer: buffer.start) - 1]

    def holders(self, addresses: Integers) -> Integers:
        """For each address, the position of its buffer in `buffers`."""
        return np.searchsorted([buffer.start for buffer in self.buffers], addresses, "right") - 1

    def in_one_buffer(self, addresses: Integers) -> bool:
        return self.holder(int(addresses.min())) is self.holder(int(addresses.max()))
