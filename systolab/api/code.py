"""A program's machine code, in the versions that backends need."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from systolab.accelerators.base import Accelerator
from systolab.compiler.compilation import ObjectCode
from systolab.device import Backend
from systolab.executable.backends import backend_named
from systolab.executable.backends.base import CodeVersion
from systolab.progress import Progress
from systolab.report.schema import Advice
from systolab.signature import Array, Signature
from systolab.target import Target


@dataclass(frozen=True)
class Driver:
    """A user's `main`, in C or C++."""

    source: Path
    include_dirs: tuple[Path, ...]


@dataclass(frozen=True)
class Code(ABC):
    """Each version is compiled, or read from its folder, when it is first asked for."""

    name: str
    signature: Signature
    target: Target
    accelerators: tuple[Accelerator, ...]
    driver: Driver | None
    _objects: dict[CodeVersion, ObjectCode] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def versions(self) -> Sequence[CodeVersion]:
        """The distinct versions. `modelled` is `offloaded`, unless a C model is missing or the host is simulated."""
        if all(each.has_model for each in self.accelerators) and not self.target.host.is_simulated:
            return "offloaded", "reference"
        return "offloaded", "reference", "modelled"

    def accelerators_of(self, version: CodeVersion) -> Sequence[Accelerator]:
        """Those that this version may call."""
        if version == "reference":
            return ()
        return [each for each in self.accelerators if each.has_model or version != "modelled"]

    def target_of(self, version: CodeVersion) -> Target:
        """The other versions run without RTL, and so natively, unless the host is emulated."""
        return self.target if version == "offloaded" or self.target.host.is_emulated else self.target.on_native_host()

    def object_code(self, version: CodeVersion) -> ObjectCode:
        version = version if version in self.versions else "offloaded"
        if version not in self._objects:
            self._objects[version] = self._produce(version)
        return self._objects[version]

    def for_backend(self, backend: Backend) -> ObjectCode:
        return self.object_code(backend_named(backend).code_version)

    def on_native_host(self) -> "Code | None":
        """The same program for the machine that systolab runs on. None if its source is not at hand."""
        return None

    def with_layers(self) -> "Code | None":
        """The same program, returning each layer's result too. None if its source is not at hand."""
        return None

    def advice(self, inputs: Mapping[str, Array], progress: Progress) -> Advice | None:
        """What would make a run with these inputs quicker."""
        progress.notice("there is no advice for a compiled folder: run the program's own file")
        return None

    @abstractmethod
    def _produce(self, version: CodeVersion) -> ObjectCode: ...
