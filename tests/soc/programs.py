"""Programs that give both the npu and the core some work."""

from tests.programs import function


def float_tail(size):
    """`0.37 * float(a·b)`."""
    small, wide, real = (f"tensor<{size}x{size}x{element}>" for element in ("i8", "i32", "f32"))
    body = f"""
  %zero = arith.constant dense<0> : {wide}
  %scale = arith.constant dense<0.37> : {real}
  %sums = linalg.matmul ins(%a, %b : {small}, {small}) outs(%zero : {wide}) -> {wide}
  %floats = arith.sitofp %sums : {wide} to {real}
  %r = arith.mulf %floats, %scale : {real}"""
    return function({"a": small, "b": small}, real, body)
