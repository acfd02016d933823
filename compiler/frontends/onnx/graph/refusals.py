"""Collects what cannot be compiled, so that one message names all of it."""

from dataclasses import dataclass, field

from systolab.compiler.frontends.onnx.graph.nodes import Source
from systolab.errors import InputError

_NODES_SHOWN = 3
_USUAL_ADVICE = "Export the model without them, or cut it ahead of them with `onnx.utils.extract_model`."
_QONNX = ("Quant", "IntQuant", "BipolarQuant", "FloatQuant", "Trunc")
_QONNX_ADVICE = (
    "This is a QONNX model. Export it as QCDQ (QuantizeLinear, Clip, DequantizeLinear) instead, "
    "for example with `brevitas.export.export_onnx_qcdq`."
)


@dataclass(frozen=True)
class Refusals:
    nodes: dict[str, dict[str, None]] = field(default_factory=dict)
    """For each complaint, the names of the nodes that it is about, in order."""
    causes: dict[str, str] = field(default_factory=dict)
    """For some complaints, what a tool said when it failed on the first node."""
    advice: dict[str, None] = field(default_factory=dict)
    """What to do about them, in order."""
    usual_advice: str = _USUAL_ADVICE

    def add(self, source: Source, op: str, condition: str = "", cause: str | None = None) -> None:
        """`op` may be a part of the source's definition, or what a rule rewrote it to."""
        if op.rpartition(".")[2] == source.op_type:
            complaint = f"{op} {condition}"
        else:
            complaint = f"{source.op_type}, which needs {op.removeprefix('systolab.')} {condition}"
        self.nodes.setdefault(complaint.strip(), {})[source.name] = None
        self.advice[_QONNX_ADVICE if source.op_type in _QONNX else self.usual_advice] = None
        if cause:
            self.causes.setdefault(complaint.strip(), cause)

    def raise_any(self, place: object) -> None:
        lines = []
        for complaint, nodes in self.nodes.items():
            names = ", ".join(f"'{name}'" for name in list(nodes)[:_NODES_SHOWN])
            more = f" and {len(nodes) - _NODES_SHOWN} more" if len(nodes) > _NODES_SHOWN else ""
            lines.append(f"  {complaint}: node{'s' * (len(nodes) > 1)} {names}{more}")
            if complaint in self.causes:
                lines.append(f"    {self.causes[complaint]}")
        if lines:
            raise InputError("\n".join([f"{place}: these operators are not supported:", *lines, *self.advice]))
