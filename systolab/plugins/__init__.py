"""All that a plugin's `block.py` imports. docs/plugins.md describes it."""

from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.ir.bindings import arith, ext, ir, math, scf, tensor, vector
from systolab.compiler.ir.build import empty, filled, index, integer, product, scalar, size, sizes
from systolab.compiler.ir.constants import constant_array, tensor_constant
from systolab.compiler.ir.query import Size, static_shape
from systolab.plugins.builders import call, elementwise, generate, host_work, is_tensor, loop, require
from systolab.plugins.dialect import Block, Operation, Type
from systolab.sim.stream.ports import Hardware, Port, Stream

Operand = ext.Operand
Result = ext.Result

__all__ = [
    "Block",
    "Contraction",
    "ContractionOp",
    "Hardware",
    "Operand",
    "Operation",
    "Port",
    "Result",
    "Size",
    "Stream",
    "Type",
    "arith",
    "call",
    "constant_array",
    "elementwise",
    "empty",
    "filled",
    "generate",
    "host_work",
    "index",
    "integer",
    "ir",
    "is_tensor",
    "loop",
    "math",
    "product",
    "require",
    "scalar",
    "scf",
    "size",
    "sizes",
    "static_shape",
    "tensor",
    "tensor_constant",
    "vector",
]
