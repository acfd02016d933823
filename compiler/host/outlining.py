"""Moves operations into functions of their own, one for all that are alike.

Bufferization and LLVM both take more than linear time in the size of a function, and networks repeat their layers.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import arith, func, ir
from systolab.compiler.ir.query import body, expect, find, producer, replace_op

ArgumentAttributes = Callable[[Sequence[ir.Value]], Sequence[dict[str, ir.Attribute]]]


def outline(
    module: ir.Operation,
    prefix: str,
    wanted: Callable[[ir.OpView], bool],
    least: int,
    argument_attributes: ArgumentAttributes | None = None,
) -> None:
    """Outline the `wanted` operations of each function that has at least `least` of them at its top level."""
    table = ir.SymbolTable(module)
    names = (name for number in count() if (name := f"{prefix}_{number}") not in table)
    known: dict[str, str] = {}
    for caller in symbols.functions(module):
        ops = [op for block in caller.body for op in block if wanted(op)]
        for op in ops if len(ops) >= least else ():
            with op.location:
                arguments, function = _function_for(op, argument_attributes)
                text = function.operation.get_asm(assume_verified=True, use_local_scope=True)
                if text in known:
                    function.erase()
                else:
                    known[text] = next(names)
                    function.attributes["sym_name"] = ir.StringAttr.get(known[text])
                    ir.InsertionPoint(caller).insert(function)
                call = func.CallOp(list(op.results.types), known[text], arguments, ip=ir.InsertionPoint(op))
            replace_op(op, *call.results)


def _function_for(op: ir.OpView, attributes: ArgumentAttributes | None) -> tuple[list[ir.Value], func.FuncOp]:
    """The values to pass, and a function, in no module yet, that holds a copy of `op`."""
    copy = op.operation.clone(ip=False)
    uses = list(_uses_from_outside(copy))
    outside = list(dict.fromkeys(user.operands[position] for user, position in uses))
    constants = [value for value in outside if _is_small_constant(value)]
    arguments = [value for value in outside if value not in constants]

    kind = [value.type for value in arguments], list(op.results.types)
    function = func.FuncOp("outlined", kind, visibility="private", ip=False)
    function.attributes["no_inline"] = function.attributes["llvm.no_inline"] = ir.UnitAttr.get()
    if attributes and arguments:
        function.arg_attrs = ir.ArrayAttr.get([ir.DictAttr.get(fields) for fields in attributes(arguments)])
    with ir.InsertionPoint(function.add_entry_block()) as end:
        inside: dict[ir.Value, ir.Value] = dict(zip(arguments, body(function).arguments, strict=True))
        inside |= {value: expect(value.owner, ir.OpView).clone().result for value in constants}
        end.insert(copy)
        func.ReturnOp(list(copy.results))
    for user, position in uses:
        user.operands[position] = inside[user.operands[position]]
    return arguments, function


def _uses_from_outside(root: ir.OpView) -> Iterator[tuple[ir.OpView, int]]:
    ops = find(root, lambda _: True)
    defined: set[ir.Value] = {value for op in ops for value in op.results}
    defined.update(value for op in ops for region in op.regions for block in region for value in block.arguments)
    return ((op, position) for op in ops for position, value in enumerate(op.operands) if value not in defined)


def _is_small_constant(value: ir.Value) -> bool:
    return not isinstance(value.type, ir.RankedTensorType) and producer(value, arith.ConstantOp) is not None
