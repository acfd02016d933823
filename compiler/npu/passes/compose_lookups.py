"""Make one `standalone.lookup` of two in a row, unless the first has other users, and drop one that changes nothing."""

import numpy as np

from systolab.compiler.dialect.lookup import Lookup, LookupOp, every_byte
from systolab.compiler.ir.bindings import ir, tensor
from systolab.compiler.ir.constants import dense_attribute
from systolab.compiler.ir.query import find, producer, replace_op, users


def run(root: ir.Operation) -> None:
    for op in find(root, LookupOp):
        table, value = Lookup.of(op).table, op.operands[0]
        while len(users(value)) == 1 and (reshape := producer(value, tensor.CollapseShapeOp, tensor.ExpandShapeOp)):
            value = reshape.operands[0]
        if len(users(value)) == 1 and (first := producer(value, LookupOp)):
            table = table[Lookup.of(first).table.view(np.uint8)]
            op.attributes["table"] = dense_attribute(table)
            replace_op(first, first.tensor)
        if np.array_equal(table, every_byte(unsigned=False)):
            replace_op(op, op.tensor)
