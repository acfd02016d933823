"""What a frontend is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from systolab.compiler.extension import Extension, Finder
from systolab.compiler.ir.bindings import ir
from systolab.signature import Signature


@dataclass(frozen=True)
class Request:
    entry: str | None = None
    sizes: Mapping[str, int] = field(default_factory=dict)
    """Values for an ONNX model's symbolic sizes."""
    input_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """The shapes of the arrays that the program will be given, where they are known already."""
    example_inputs: tuple[object, ...] = ()
    """The same, where the arrays come in order and without names. A PyTorch module is traced with them."""
    batch_of_one: bool = False
    """Whether an input's leading symbolic size is 1 if nothing gives it."""
    has_driver: bool = False
    """Whether a C driver will be linked, which may define functions that the program only declares."""
    expose_layers: bool = False
    """Whether to return each layer's result too, in order and ahead of the usual results, named after its layer."""
    byte_io: bool = False
    """Whether to leave the conversions at a quantized model's two ends to the caller."""
    find_extensions: Finder | None = None


@dataclass(frozen=True)
class Imported:
    """A module of upstream's dialects and `standalone`'s tensor operations, with signless integers."""

    module: ir.Module
    signature: Signature
    notices: tuple[str, ...] = ()
    """Hints for the user."""
    extensions: tuple[Extension, ...] = ()
    """Those whose operations it may hold too."""
