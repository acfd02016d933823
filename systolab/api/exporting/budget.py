"""The memory that an exported program needs."""

from collections.abc import Mapping
from dataclasses import dataclass

from systolab.accelerators.base import Accelerator, DmaBytes
from systolab.compiler.compilation import ObjectCode

ALLOWANCE_BYTES = 1 << 20
"""What a part gets if only a run can tell its size."""
_FRAME_BYTES = 16 << 10
"""An allowance for saved registers and the driver's variables."""


@dataclass(frozen=True)
class Budget:
    image: Mapping[str, int]
    heap: int
    stack: int
    dma: DmaBytes
    guessed: tuple[str, ...]
    """The parts that have the allowance."""

    def macros(self) -> dict[str, int]:
        return {
            "HEAP_BYTES": self.heap,
            "STACK_BYTES": self.stack,
            "DMA_BYTES": self.dma.copied,
            "DMA_BYTES_IN_PLACE": self.dma.in_place,
        }

    def rows(self) -> list[tuple[str, int, str]]:
        """Each part, its size and its place."""
        dma = [
            ("DMA memory at most, if the npu reaches all memory", self.dma.in_place, "`board.c`"),
            ("DMA memory at most, if it reaches nothing else", self.dma.copied, "`board.c`"),
        ]
        return [
            ("the program's code, without the driver's", self.image["code"], "`.text`"),
            ("weights and other constants", self.image["weights"], "`.rodata`"),
            ("recorded commands", self.image["commands"], "`.rodata`"),
            ("the arena, for the results of layers", self.image["arena"], "`.bss`"),
            ("the heap, for the host's buffers", self.heap, "`.bss`"),
            (f"the stack: its buffers, and {_FRAME_BYTES >> 10} KiB for the rest", self.stack, "`image.ld`"),
            *(dma if self.dma.copied else ()),
        ]


def budget_of(compiled: ObjectCode, accelerator: Accelerator) -> Budget:
    working = compiled.working_memory
    assert working is not None
    dma = accelerator.dma_bytes(working.calls, compiled.memory_bytes["commands"])
    return Budget(
        compiled.memory_bytes,
        heap=ALLOWANCE_BYTES if working.heap is None else working.heap,
        stack=_FRAME_BYTES + working.stack_buffers + -working.stack_buffers % 64,
        dma=dma or DmaBytes(ALLOWANCE_BYTES, ALLOWANCE_BYTES),
        guessed=tuple(part for part, size in {"the heap": working.heap, "DMA memory": dma}.items() if size is None),
    )
