from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeAlias

from torch_mlir import ir

Operand = ir.Value
Result = ir.OpResult

class FieldDef:
    name: str

class Pure: ...

class Operation(ir.OpView):
    _fields: ClassVar[list[FieldDef]]
    _dialect_obj: ClassVar[type[Dialect]]
    # The real constructor is generated from the annotations of the subclass.
    def __init__(self, *fields: object, **named_fields: object) -> None: ...
    def __init_subclass__(
        cls, *, name: str | None = None, traits: Sequence[object] | None = None, dialect: type[Dialect] | None = None
    ) -> None: ...

class Type(ir.Type):
    type_name: ClassVar[str]
    def __init_subclass__(cls, *, name: str | None = None, dialect: type[Dialect] | None = None) -> None: ...
    @classmethod
    def get(cls, *args: ir.Type | ir.Attribute) -> Self: ...

_Operation: TypeAlias = Operation

class Dialect:
    name: ClassVar[str]
    operations: ClassVar[list[type[_Operation]]]
    types: ClassVar[list[type[Type]]]
    class Operation(_Operation): ...

    def __init_subclass__(cls, name: str) -> None: ...
    @classmethod
    def load(cls) -> None: ...

# Like `dataclasses.field`, this stands for the default of a field of any type.
def attribute(*, default_factory: Callable[[], ir.Attribute] | None = None, kw_only: bool = False) -> Any: ...
