"""Turn `stablehlo.while`, `if` and `case` into `scf`, which upstream's lowering to linalg leaves undone."""

from systolab.compiler.ir.bindings import arith, ir, scf, tensor
from systolab.compiler.ir.query import find, replace_op, terminator


def run(root: ir.Operation) -> None:
    for op in find(root, "stablehlo.while", "stablehlo.if", "stablehlo.case"):
        with ir.InsertionPoint(op), op.location:
            replace_op(op, *(_loop(op) if op.operation.name == "stablehlo.while" else _choice(op)).results)


def _loop(op: ir.OpView) -> ir.OpView:
    loop = _with_regions("scf.while", op, list(op.operands), list(op.regions))
    before = loop.regions[0].blocks[0]
    end = terminator(before)
    with ir.InsertionPoint(end):
        scf.ConditionOp(tensor.extract(end.operands[0], []), list(before.arguments))
    end.erase()
    return loop


def _choice(op: ir.OpView) -> ir.OpView:
    selector, regions = tensor.extract(op.operands[0], []), list(op.regions)
    if op.operation.name == "stablehlo.if":
        return _with_regions("scf.if", op, [selector], regions)
    # The last branch is also the one for an index that is out of range.
    cases = ir.DenseI64ArrayAttr.get(list(range(len(regions) - 1)))
    index = arith.index_cast(ir.IndexType.get(), selector)
    return _with_regions("scf.index_switch", op, [index], regions[-1:] + regions[:-1], cases=cases)


def _with_regions(
    name: str, old: ir.OpView, operands: list[ir.Value], regions: list[ir.Region], **attributes: ir.Attribute
) -> ir.OpView:
    new = ir.Operation.create(name, list(old.results.types), operands, attributes, regions=len(regions))
    for source, target in zip(regions, new.regions, strict=True):
        source.blocks[0].append_to(target)
        end = terminator(target.blocks[0])
        with ir.InsertionPoint(end):
            scf.YieldOp(list(end.operands))
        end.erase()
    return new
