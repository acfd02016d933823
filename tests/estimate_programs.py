"""Programs whose work depends on control flow."""

from tests.programs import function

A, C = "tensor<16x16xi8>", "tensor<16x16xi32>"
OPERANDS = {"a": A, "b": A, "c": C}


def product(result, init, a="%a", b="%b", kinds=(A, A, C)):
    return f"{result} = linalg.matmul ins({a}, {b} : {kinds[0]}, {kinds[1]}) outs({init} : {kinds[2]}) -> {kinds[2]}"


def program(body, **more_arguments):
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 3, 5))
    return function(OPERANDS | more_arguments, C, f"{constants}\n{body}")


def loop(trips, inside=None):
    return f"""%r = scf.for %i = %c0 to {trips} step %c1 iter_args(%sum = %c) -> {C} {{
      {inside or product("%next", "%sum")}
      scf.yield %next : {C}
    }}"""


def choice(result, condition, init):
    return f"""{result} = scf.if {condition} -> {C} {{
      {product("%taken", init)}
      scf.yield %taken : {C}
    }} else {{
      scf.yield {init} : {C}
    }}"""


FIXED_LOOP = program(loop("%c5"))
COUNTED_LOOP = program(loop("%n"), n="index")
LOOP_COUNTED_IN_A_TENSOR = program(
    "%word = tensor.extract %counts[%c1] : tensor<2xi32>\n%n = arith.index_cast %word : i32 to index\n" + loop("%n"),
    counts="tensor<2xi32>",
)
EVERY_THIRD = program(
    loop(
        "%c5",
        "%rest = arith.remui %i, %c3 : index\n%is = arith.cmpi eq, %rest, %c0 : index\n"
        + choice("%next", "%is", "%sum"),
    )
)
GROWING_SLICES = program(
    loop(
        "%c5",
        f"""%k = affine.apply affine_map<(i) -> (i * 4)>(%i)
        %x = tensor.extract_slice %a[0, 0] [16, %k] [1, 1] : {A} to tensor<16x?xi8>
        %y = tensor.extract_slice %b[0, 0] [%k, 16] [1, 1] : {A} to tensor<?x16xi8>
        {product("%next", "%sum", "%x", "%y", ("tensor<16x?xi8>", "tensor<?x16xi8>", C))}""",
    )
)
DOUBLING_WHILE = program(f"""
    %last, %r = scf.while (%i = %c1, %sum = %c) : (index, {C}) -> (index, {C}) {{
      %more = arith.cmpi slt, %i, %c5 : index
      scf.condition(%more) %i, %sum : index, {C}
    }} do {{
    ^bb0(%i: index, %sum: {C}):
      %twice = arith.addi %i, %i : index
      {product("%next", "%sum")}
      scf.yield %twice, %next : index, {C}
    }}""")
TWO_CALLS = f"""func.func private @step(%a: {A}, %b: {A}, %c: {C}) -> {C} {{
      {product("%r", "%c")}
      return %r : {C}
    }}\n""" + program(f"""
    %once = func.call @step(%a, %b, %c) : ({A}, {A}, {C}) -> {C}
    %r = func.call @step(%b, %a, %once) : ({A}, {A}, {C}) -> {C}""")
FIVE_ALIKE = program(
    "\n".join(
        product(result, init)
        for result, init in zip(("%p", "%q", "%s", "%t", "%r"), ("%c", "%p", "%q", "%s", "%t"), strict=True)
    )
)

_FIRST_SUM = f"""{product("%first", "%c")}
    %word = tensor.extract %first[%c0, %c0] : {C}
    %n = arith.index_cast %word : i32 to index
"""
LOOP_COUNTED_BY_A_RESULT = program(_FIRST_SUM + loop("%n"))
CHOICE_BY_A_RESULT = program(_FIRST_SUM + "%is = arith.cmpi slt, %n, %c0 : index\n" + choice("%r", "%is", "%first"))
HOST_LOOP_COUNTED_BY_A_RESULT = program(_FIRST_SUM + loop("%n", f"%next = arith.muli %sum, %first : {C}"))
