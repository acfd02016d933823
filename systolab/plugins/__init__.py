"""All that a block or a pass of your own imports. docs/plugins.md and docs/writing-a-pass.md describe it."""

from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.ir.bindings import arith, ext, ir, math, scf, tensor, vector
from systolab.compiler.ir.build import empty, filled, index, integer, product, scalar, size, sizes
from systolab.compiler.ir.constants import constant_array, constant_int, tensor_constant
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import Size, find, producer, replace_op, static_shape, users
from systolab.plugins.builders import call, elementwise, generate, host_work, is_tensor, loop, require
from systolab.plugins.dialect import Block, Operation, Type
from systolab.plugins.passes import compiler_pass
from systolab.sim.mapped.device import Memory
from systolab.sim.stream.buses import Apb, Axi, AxiLite
from systolab.sim.stream.ports import Hardware, Port, Stream

Operand = ext.Operand
Result = ext.Result
Shape = tuple[int, ...]

__all__ = [
    "Apb",
    "Axi",
    "AxiLite",
    "Block",
    "Contraction",
    "ContractionOp",
    "Hardware",
    "Memory",
    "Operand",
    "Operation",
    "Port",
    "Result",
    "Shape",
    "Size",
    "Stream",
    "Type",
    "arith",
    "call",
    "compiler_pass",
    "constant_array",
    "constant_int",
    "elementwise",
    "empty",
    "error_at",
    "filled",
    "find",
    "generate",
    "host_work",
    "index",
    "integer",
    "ir",
    "is_tensor",
    "loop",
    "math",
    "producer",
    "product",
    "replace_op",
    "require",
    "scalar",
    "scf",
    "size",
    "sizes",
    "static_shape",
    "tensor",
    "tensor_constant",
    "users",
    "vector",
]
