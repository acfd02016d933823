from torch_mlir import ir

class TransformOptions:
    expensive_checks: bool
    enforce_single_top_level_transform_op: bool

def apply_named_sequence(
    payload_root: ir.Operation | ir.OpView | ir.Module,
    transform_root: ir.Operation | ir.OpView | ir.Module,
    transform_module: ir.Operation | ir.OpView | ir.Module,
    transform_options: TransformOptions | None = None,
) -> None: ...
