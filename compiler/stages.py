"""The IR after each stage, and the files that it is dumped to."""

import binascii
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from systolab import files
from systolab.compiler.context import entered
from systolab.compiler.host.codegen.elf import Pieces
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import bytes_of
from systolab.compiler.ir.query import attribute, find

CONSTANTS = "constants.bin"

_VALUES = {"arith.constant": "value", "memref.global": "initial_value"}
_PIECE_BYTES = 1 << 16


class Stages(Mapping[str, str]):
    """Each stage's IR, by the name of its dump, in order. A stage is printed only when it is asked for."""

    def __init__(self, snapshots: Mapping[str, ir.Operation | str | Path], constants: Pieces | Path = ()) -> None:
        self._snapshots = snapshots
        self.constants = constants
        """The pool of large constants, which the last two stages declare but do not hold."""

    def __getitem__(self, name: str) -> str:
        return self.text(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._snapshots)

    def __len__(self) -> int:
        return len(self._snapshots)

    def __repr__(self) -> str:
        return f"Stages({', '.join(self)})"

    def module(self, name: str) -> ir.Operation:
        """A copy of a stage that this process compiled."""
        snapshot = self._snapshots[name]
        assert isinstance(snapshot, ir.Operation)
        with entered(snapshot.context):
            return snapshot.clone(ip=False).operation

    def text(self, name: str, *, elide_constants: bool = False) -> str:
        snapshot = self._snapshots[name]
        if isinstance(snapshot, str):
            return snapshot
        if isinstance(snapshot, Path):
            return snapshot.read_text()
        limit = 16 if elide_constants else None
        return str(snapshot.get_asm(large_elements_limit=limit, large_resource_limit=limit, assume_verified=True))

    def write(self, name: str, path: Path) -> None:
        snapshot = self._snapshots[name]
        if isinstance(snapshot, str | Path):
            files.write(path, self[name])
        else:
            write_pieces(path, _printed(snapshot))

    def dump(self, directory: Path) -> None:
        """Write each stage to a file of its own, and the pool of constants beside them."""
        for name in self._snapshots:
            self.write(name, directory / name)
        if isinstance(self.constants, Path):
            files.write(directory / CONSTANTS, self.constants.read_bytes())
        elif self.constants:
            write_pieces(directory / CONSTANTS, self.constants)


def write_pieces(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    with files.replacing(path) as file:
        file.writelines(pieces)


def _printed(module: ir.Operation) -> Iterator[bytes]:
    """What MLIR prints. It would hold six times a constant's size to do so, so large ones are spelled out here."""
    streamed: list[memoryview] = []
    prefix = f"stand_in_{uuid.uuid4().hex}_"
    with entered(module.context):
        copy = module.clone(ip=False)
        for op in find(copy, _VALUES.__contains__):
            key = _VALUES[op.operation.name]
            kind = op.result.type if op.results else attribute(op, "type", ir.TypeAttr).value
            is_numbers = isinstance(kind, ir.ShapedType) and not isinstance(kind.element_type, ir.ComplexType)
            value = op.attributes[key] if is_numbers and key in op.attributes else None
            if isinstance(value, ir.DenseElementsAttr) and len(value) >= _PIECE_BYTES and (data := bytes_of(value)):
                op.attributes[key] = ir.Attribute.parse(f"dense_resource<{prefix}{len(streamed)}> : {value.type}")
                streamed.append(data)
        text = copy.get_asm(binary=True, assume_verified=True)
    first, *rest = re.split(rf"dense_resource<{prefix}(\d+)>".encode(), text)
    yield first
    for number, after in zip(rest[::2], rest[1::2], strict=True):
        data = streamed[int(number)]
        yield b'dense<"0x'
        yield from (binascii.hexlify(data[i : i + _PIECE_BYTES]).upper() for i in range(0, len(data), _PIECE_BYTES))
        yield b'">' + after
