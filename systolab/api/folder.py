"""The folder that `systolab compile` leaves, and `systolab run DIR` takes."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from systolab import files
from systolab.accelerators import accelerator_for
from systolab.accelerators.base import Tuning
from systolab.accelerators.choice import block_at
from systolab.api.code import Code, Driver
from systolab.api.header import HEADER_NAME, c_header
from systolab.compiler.compilation import ObjectCode, recompile
from systolab.compiler.pipeline import COMMANDS
from systolab.compiler.placement.report_rows import Row
from systolab.compiler.stages import CONSTANTS, Stages, write_pieces
from systolab.device import RUNTIME, Backend
from systolab.errors import InputError
from systolab.executable import firmware
from systolab.executable.backends.base import CodeVersion
from systolab.signature import Conversion, Port, Signature, dtype_named
from systolab.target import load_target

_MANIFEST = "program.json"
_OBJECTS: Mapping[CodeVersion, str] = {"offloaded": "program.o", "reference": "reference.o", "modelled": "modelled.o"}


class _Port(BaseModel):
    name: str
    dtype: str
    shape: tuple[int | None, ...]
    kind: Literal["tensor", "memref", "scalar"]
    strides: tuple[int | None, ...] | None
    offset: int
    conversion: Conversion | None = None


class _Manifest(BaseModel):
    format: Literal[1] = 1
    name: str
    entry: str
    inputs: list[_Port]
    results: list[_Port]
    target: dict[str, object]
    backend: Backend
    rows: dict[str, tuple[Row, ...]]
    stages: list[str]
    driver: str | None
    """The name of the driver's copy in the folder."""
    include_dirs: list[Path]
    """Where the driver came from, for the headers that it includes."""
    has_constants: bool = False
    """Whether a pool of large constants lies beside the stages."""
    plugins: list[str] = []
    """The names of installed blocks, and the folders of others."""
    memory_bytes: dict[str, dict[str, int]] = {}
    """By the name of the object file."""
    encodings: dict[str, str] = {}
    """For each object file that holds encoded commands, a fingerprint of their encoding. The IR from which they can be
    encoded again lies beside it."""


@dataclass(frozen=True)
class _SavedCode(Code):
    folder: Path
    rows: Mapping[str, tuple[Row, ...]]
    """By the name of the object file."""
    stages: Stages
    memory_bytes: Mapping[str, Mapping[str, int]]
    encodings: Mapping[str, str]

    @property
    def versions(self) -> Sequence[CodeVersion]:
        return [version for version, file in _OBJECTS.items() if version != "modelled" or file in self.rows]

    def _produce(self, version: CodeVersion) -> ObjectCode:
        file = _OBJECTS[version]
        rows, source = self.rows.get(file, ()), self.folder / _source_of(file)
        if file in self.encodings and self.encodings[file] != _encoding(self):
            offloads = [each.offload(Tuning()) for each in self.accelerators_of(version)]
            return replace(recompile(source, rows, self.signature, self.target, offloads), stages=self.stages)
        recorded_from = Stages({COMMANDS: source}) if file in self.encodings and source.is_file() else None
        return ObjectCode(
            [_read(self.folder / file)], rows, self.stages, self.memory_bytes.get(file, {}), recorded_from
        )


def _source_of(file: str) -> str:
    return f"{file}.mlir"


def _encoding(code: Code) -> str:
    return "".join(each.encoding for each in code.accelerators)


def save(code: Code, backend: Backend, program: Path, folder: Path) -> None:
    """`program` is the executable that was linked for `backend`."""
    files.check_writable(folder, folder=True)
    objects = {_OBJECTS[version]: code.object_code(version) for version in code.versions}

    def stored(port: Port) -> _Port:
        return _Port.model_validate(asdict(port) | {"dtype": port.dtype.name})

    manifest = _Manifest(
        name=code.name,
        entry=code.signature.entry,
        inputs=list(map(stored, code.signature.inputs)),
        results=list(map(stored, code.signature.results)),
        target=code.target.model_dump(),
        backend=backend,
        rows={name: compiled.rows for name, compiled in objects.items()},
        stages=list(code.for_backend(backend).stages),
        driver=f"program-driver{code.driver.source.suffix}" if code.driver else None,
        include_dirs=list(code.driver.include_dirs) if code.driver else [],
        has_constants=bool(code.for_backend(backend).stages.constants),
        plugins=[each.address for each in code.accelerators if each.address],
        memory_bytes={name: dict(compiled.memory_bytes) for name, compiled in objects.items()},
        encodings={
            name: _encoding(code) for name, compiled in objects.items() if compiled.memory_bytes.get("commands")
        },
    )
    with program.open("rb") as linked, files.replacing(folder / "program", executable=True) as copy:
        shutil.copyfileobj(linked, copy)
    if (image := program.with_suffix(firmware.SUFFIX)).exists():
        with image.open("rb") as linked, files.replacing(folder / image.name) as copy:
            shutil.copyfileobj(linked, copy)
    files.write(folder / HEADER_NAME, c_header(code.signature))
    files.write(folder / "systolab" / "memref.h", (RUNTIME / "include" / "systolab" / "memref.h").read_bytes())
    for name, compiled in objects.items():
        write_pieces(folder / name, compiled.data)
        if compiled.recorded_from:
            compiled.recorded_from.write(COMMANDS, folder / _source_of(name))
    if code.driver and manifest.driver:
        files.write(folder / manifest.driver, _read(code.driver.source))
    files.write(folder / _MANIFEST, manifest.model_dump_json(indent=1) + "\n")


def read(directory: Path) -> tuple[Code, Backend]:
    """The code in a folder, and the backend that it was saved for."""
    folder = directory.absolute()
    if not (folder / _MANIFEST).is_file():
        raise InputError(f"{directory}: error: this folder has no {_MANIFEST}, so `systolab compile` did not make it")
    try:
        manifest = _Manifest.model_validate_json(files.decode(_read(folder / _MANIFEST)))
        inputs, results = (
            tuple(Port(p.name, dtype_named(p.dtype), p.shape, p.kind, p.strides, p.offset, p.conversion) for p in ports)
            for ports in (manifest.inputs, manifest.results)
        )
    except (ValidationError, TypeError) as error:
        cause = " ".join(str(error).splitlines()[1:3]) or error
        raise InputError(f"{folder / _MANIFEST}: error: it is damaged, or from a later systolab: {cause}") from None

    pool = folder / CONSTANTS if manifest.has_constants else ()
    stages = Stages({stage: folder / stage for stage in manifest.stages}, pool)

    target = load_target(manifest.target)
    code = _SavedCode(
        manifest.name,
        Signature(manifest.entry, inputs, results),
        target,
        (*(block_at(address, target) for address in manifest.plugins), accelerator_for(target)),
        driver=Driver(folder / manifest.driver, tuple(manifest.include_dirs)) if manifest.driver else None,
        folder=folder,
        rows=manifest.rows,
        stages=stages,
        memory_bytes=manifest.memory_bytes,
        encodings=manifest.encodings,
    )
    return code, manifest.backend


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: error: cannot read it: {error.strerror}") from None
