"""A plugin that has been loaded, and its steps in the compiler."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import cast

from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir, tensor
from systolab.compiler.ir.diagnostics import diagnosed
from systolab.compiler.ir.origin import keep_on_host, origin_of
from systolab.compiler.ir.query import Size, element_type, find, parent, replace_op, string_attribute
from systolab.compiler.ir.retyping import retype
from systolab.compiler.ir.structured import Structured
from systolab.compiler.ir.symbols import C_FUNCTION
from systolab.compiler.placement import report_rows
from systolab.errors import InputError
from systolab.plugins.blame import blaming
from systolab.plugins.dialect import Block, Operation, Values
from systolab.sim.mapped.device import Memory
from systolab.sim.stream.device import rtl_files
from systolab.sim.stream.ports import Hardware

_NO_MODEL = "the block has no C model, so its reference lowering stands in"
_HAS_ROW = "standalone.has_row"


@dataclass(frozen=True)
class Plugin:
    block: type[Block]
    folder: Path
    address: str
    """What finds it again: its name if it is installed, or else its folder."""

    @property
    def name(self) -> str:
        return str(self.block.name)

    @property
    def summary(self) -> str:
        return (self.block.__doc__ or "").strip().partition("\n")[0]

    def hardware(self) -> Hardware:
        """Only now must it be complete: a plugin's dialect can be tried before it has any RTL."""
        with blaming(self.address):
            if fault := next(self._hardware_faults(), None):
                raise InputError(fault)
        return self.block.hardware

    def load(self) -> None:
        context = ir.Context.current
        with blaming(self.name), diagnosed():
            if not context.is_dialect_loaded(self.name):
                self.block.load()
            elif not all(context.is_registered_operation(op.OPERATION_NAME) for op in self.block.operations):
                raise InputError("MLIR has a dialect of that name already")

    def erase_types(self, module: ir.Operation) -> None:
        if not self.block.types:
            return
        declared = [(op, [value.type for value in op.operands], list(op.results.types)) for op in self._own(module)]
        retype(module, self._stored_element)
        for op, operand_types, result_types in declared:
            with ir.InsertionPoint(op), op.location:
                operands = list(map(_reinterpreted, op.operands, operand_types))
                attributes = {name: op.attributes[name] for name in op.attributes}
                new = ir.Operation.create(op.operation.name, result_types, operands, attributes)
                replace_op(op, *map(_reinterpreted, new.results, op.results.types))

    def match(self, module: ir.Operation) -> None:
        """Turn the ordinary operations that the block recognizes into its own, whose row keeps their MACs."""
        self.load()
        for op in find(module, self.block.matches.__contains__):
            if origin_of(op).reason:
                continue
            earlier = self._own(parent(op))
            with blaming(self.name), ir.InsertionPoint(op), origin_of(op).location():
                if (values := self.block.match(op)) is None:
                    continue
                for position, new in enumerate(new for new in self._own(parent(op)) if new not in earlier):
                    with ir.InsertionPoint(new):
                        report_rows.claim(self.name, 0 if position else _macs(op))
                    new.attributes[_HAS_ROW] = ir.UnitAttr.get()
                self._replace(op, values)

    def claim(self, module: ir.Operation) -> None:
        """Turn the block's operations into calls of its driver, unless they do not fit."""
        earlier = _c_functions(module)
        for op in self._own(module):
            with blaming(self.name):
                reason = origin_of(op).reason or op.misfit()
            if reason:
                keep_on_host(op, reason)
                continue
            with ir.InsertionPoint(op), origin_of(op).location():
                if _HAS_ROW not in op.attributes:
                    report_rows.claim(self.name, 0)
                self._lower(op, "offload")
        with blaming(self.name):
            sources = b"".join(file.read_bytes() for file in self.folder.glob("*.[ch]"))
            if missing := [name for name in _c_functions(module) - earlier if name.encode() not in sources]:
                raise InputError(f"it calls {missing[0]}, which driver.c does not define")
        self._verify(module)

    def lower_to_host(self, module: ir.Operation, reason: str | None = None) -> None:
        for op in self._own(module):
            origin = origin_of(op)
            # As on the block, its work counts no MACs.
            location = replace(origin, reason=origin.reason or reason or _NO_MODEL, is_overhead=True).location()
            with ir.InsertionPoint(op), location:
                self._lower(op, "reference")
        self._verify(module)

    def cycles_of(self, function: str, arguments: Sequence[object], memory: Memory) -> int:
        with blaming(self.name):
            if function not in self.block.cycles:
                raise InputError(f"its `cycles` has no entry for {function}")
            formula = self.block.cycles[function]
            wanted = inspect.signature(formula).parameters.get("memory")
            cycles = formula(
                *arguments, **({"memory": memory} if wanted and wanted.kind == wanted.KEYWORD_ONLY else {})
            )
            if not isinstance(cycles, Real) or not 0 <= float(cycles) < 2**63:
                raise InputError(f"its `cycles` gives {cycles!r} for {function}, which is no number of cycles")
        return round(cycles)

    def _hardware_faults(self) -> Iterator[str]:
        if not isinstance(getattr(self.block, "hardware", None), Hardware):
            yield "its Block needs `hardware = Hardware(...)`"
        yield from self.block.hardware.faults()
        if not (files := rtl_files(self.block.hardware, self.folder)):
            yield "it has no .sv or .v file under rtl/"
        others = (self.folder / name for name in ("driver.c", self.block.hardware.register_map) if name)
        yield from (f"{file} is missing" for file in (*others, *files) if not file.is_file())

    def _own(self, root: ir.Operation) -> list[Operation]:
        return cast(list[Operation], find(root, lambda name: name.startswith(f"{self.name}.")))

    def _lower(self, op: Operation, lowering: str) -> None:
        operands = [_reinterpreted(operand, self._stored(operand)) for operand in op.operands]
        with blaming(self.name):
            if not hasattr(op, lowering):
                raise InputError(f"{op.operation.name} has no method `{lowering}`")
            guard: Callable[..., None] = getattr(op, "guard", lambda *_: None)
            guard(*operands)
            self._replace(op, getattr(op, lowering)(*operands))

    def _replace(self, op: ir.OpView, values: Values | None) -> None:
        given = [values] if isinstance(values, ir.Value) else list(values or ())
        if len(given) != len(op.results) or not all(isinstance(value, ir.Value) for value in given):
            raise InputError(f"what replaces {op.operation.name} must be a value for each of its results")
        fitted = []
        for value, result in zip(given, op.results, strict=True):
            stored = self._stored(result)
            if value.type != stored and not all(isinstance(t, ir.RankedTensorType) for t in (value.type, stored)):
                raise InputError(f"what replaces {op.operation.name} is {value.type}, and must be {stored}")
            fitted.append(_reinterpreted(value if value.type == stored else tensor.cast(stored, value), result.type))
        replace_op(op, *fitted)

    def _verify(self, module: ir.Operation) -> None:
        with blaming(self.name), diagnosed():
            module.verify()

    def _stored(self, value: ir.Value) -> ir.Type:
        element = self._stored_element(element_type(value))
        if isinstance(value.type, ir.RankedTensorType):
            return ir.RankedTensorType.get(value.type.shape, element)
        return value.type if isinstance(value.type, ir.ShapedType) else element

    def _stored_element(self, element: ir.Type) -> ir.Type:
        kind = next((kind for kind in self.block.types if isinstance(element, kind)), None)
        if kind is None:
            return element
        with blaming(self.name), diagnosed():
            if not (storage := getattr(kind, "storage", "")):
                raise InputError(f"{element} has no `storage`")
            return ir.Type.parse(storage)


def _reinterpreted(value: ir.Value, kind: ir.Type) -> ir.Value:
    """The same bits as another type. Canonicalization removes each pair of these casts that cancels."""
    if value.type == kind:
        return value
    return ir.Operation.create("builtin.unrealized_conversion_cast", [kind], [value]).result


def _c_functions(module: ir.Operation) -> set[str]:
    return {string_attribute(each, C_FUNCTION) for each in symbols.functions(module) if C_FUNCTION in each.attributes}


def _macs(op: ir.OpView) -> Size:
    nest = Contraction.of(op) if isinstance(op, ContractionOp) else Structured.of(op)
    macs = nest.macs() if nest else None
    return 0 if macs is None else macs
