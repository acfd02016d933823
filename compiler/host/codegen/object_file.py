"""From LLVM IR to an object file for a platform."""

from llvmlite import binding as llvm

from systolab import limits
from systolab.compiler.ir.symbols import wrapper_name
from systolab.errors import ToolError
from systolab.signature import Signature
from systolab.target.platform import Platform


def emit_object(llvm_ir: str, signature: Signature, platform: Platform) -> bytes:
    """Optimize and compile. Floats keep their order and are not fused, so every processor gives the same bits."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(platform.triple).create_target_machine(
        cpu=platform.processor,
        features=platform.features,
        opt=3,
        reloc=platform.relocation_model,
        codemodel=platform.code_model,
        abiname=platform.abi,
    )
    context = llvm.create_context()
    try:
        module = llvm.parse_assembly(llvm_ir, context)
        module.link_in(llvm.parse_assembly(_glue(module, signature), context))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
    except RuntimeError as error:
        raise ToolError(f"llvmlite cannot read the generated LLVM IR: {str(error)[:1000]}") from None

    if "eabi" in platform.triple:  # Otherwise each function would link Arm's unwinder.
        for function in module.functions:
            function.add_function_attribute("nounwind")

    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _glue(module: llvm.ModuleRef, signature: Signature) -> str:
    """What the runtime asks of every program: its memory limit, and `systolab_invoke(void **arguments)`.

    That calls the entry with each pointer, or for a scalar with what it points to, so one `main` serves all programs.
    """
    entry = f"_mlir_ciface_{wrapper_name(signature.entry)}"
    kinds = [str(argument.type) for argument in module.get_function(entry).arguments]
    lines, arguments = [], []
    for i, kind in enumerate(kinds):
        lines += [f"%slot{i} = getelementptr ptr, ptr %arguments, i64 {i}", f"%pointer{i} = load ptr, ptr %slot{i}"]
        lines += [] if kind == "ptr" else [f"%value{i} = load {kind}, ptr %pointer{i}"]
        arguments.append(f"ptr %pointer{i}" if kind == "ptr" else f"{kind} %value{i}")
    return "\n".join(
        [
            f"@systolab_memory_limit = constant i64 {limits.memory_bytes()}",
            f"declare void @{entry}({', '.join(kinds)})",
            "define void @systolab_invoke(ptr %arguments) {",
            *lines,
            f"notail call void @{entry}({', '.join(arguments)}) noinline",
            "ret void }",
        ]
    )
