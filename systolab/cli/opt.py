"""`standalone-opt`: run the project's passes and upstream's on a file, as `mlir-opt` does."""

import argparse
import io
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from systolab import files
from systolab.accelerators.choice import Blocks
from systolab.compiler.context import mlir_context
from systolab.compiler.frontends.mlir import source
from systolab.compiler.frontends.mlir.extended import parse_extended
from systolab.compiler.host.codegen.llvm_ir import translate
from systolab.compiler.ir import expectations
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import CompileError, Diagnostic
from systolab.compiler.pass_manager import load_pass, pass_options, project_passes, run_passes
from systolab.compiler.user_pass import UserPass
from systolab.errors import InputError, SystolabError
from systolab.plugins.passes import load_passes
from systolab.target.loading import load_target, parse_settings
from systolab.toolchain.signals import ending_on

_SPLIT = "// -----"
_SWITCHES = {
    "--split-input-file": f"treat each part between lines of `{_SPLIT}` as a file of its own",
    "--verify-diagnostics": "compare the diagnostics with the file's `expected-error {{...}}` comments",
    "--allow-unregistered-dialect": "accept operations of dialects that are not known",
    "--mlir-print-ir-after-all": "print the IR to stderr after each pass",
    "--mlir-print-op-generic": "print operations in the generic syntax",
    "--mlir-print-debuginfo": "print locations",
    "--mlir-print-local-scope": "print maps and locations in place, without aliases",
    "--mlir-to-llvmir": "translate the result, which must be in the LLVM dialect, to LLVM IR",
    "--emit-bytecode": "write MLIR bytecode",
}
_WITH_VALUES = ("--pass-pipeline", "--target", "--set", "--plugin", "--pass-plugin")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # As a command, it owns the process's signals.
        with ending_on():
            return main(sys.argv[1:])
    flags, passes = _separate(arguments)
    parser = _parser()
    options = parser.parse_args(flags)
    if passes and options.pass_pipeline:
        parser.error("--pass-pipeline cannot be combined with passes as flags")
    try:
        options.user_passes = load_passes(options.pass_plugin)
        if options.help:
            print(parser.format_help(), *_pass_help(options.user_passes), sep="\n")
            return 0
        return _run(options, options.pass_pipeline or passes)
    except SystolabError as error:
        print(error if "error: " in str(error) else f"error: {error}", file=sys.stderr)
        return error.exit_status
    except (BrokenPipeError, KeyboardInterrupt):
        return 1


def _parser() -> argparse.ArgumentParser:
    usage = "%(prog)s [FILE] [--PASS[='OPTION=VALUE ...']]... [options]"
    parser = argparse.ArgumentParser("standalone-opt", usage, __doc__, add_help=False, allow_abbrev=False)
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="MLIR text or bytecode; stdin by default")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="where to write; stdout by default")
    parser.add_argument("--pass-pipeline", action="append", metavar="TEXT", help="as in 'builtin.module(cse)'")
    parser.add_argument("--target", default="tile", help="for passes that take one: tile, npu, soc or FILE.toml")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the target")
    parser.add_argument("--plugin", action="append", default=[], metavar="DIR", help="load a block's dialect")
    parser.add_argument("--pass-plugin", action="append", default=[], metavar="FILE.py", help="load your own passes")
    for switch, meaning in _SWITCHES.items():
        parser.add_argument(switch, action="store_true", help=meaning)
    return parser


def _separate(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The tool's own arguments, and the passes. As in LLVM's tools, one dash is as good as two."""
    flags, passes = [], []
    for argument in arguments:
        flag, equals, value = argument.partition("=")
        name = flag.lstrip("-")
        if not flag.startswith("-") or len(name) <= 1:
            flags.append(argument)
        elif f"--{name}" in (*_SWITCHES, *_WITH_VALUES, "--help"):
            flags.append(f"--{name}{equals}{value}")
        else:
            passes.append(name + (value if value.startswith("{") else f"{{{value}}}"))
    return flags, passes


def _pass_help(user_passes: Sequence[UserPass]) -> Iterator[str]:
    yield "passes (every upstream pass is accepted too):"
    own = [(name, load_pass(name).run, load_pass(name).__doc__) for name in sorted(project_passes())]
    for name, run, description in [*own, *((each.name, each.run, each.run.__doc__) for each in user_passes)]:
        options = [f"{option}={default}" for option, default in pass_options(run).items()]
        yield f"  --{name}" + (f"='{' '.join(options)}'" if options else "")
        summary = " ".join((description or "").partition("\n\n")[0].split())
        yield textwrap.fill(summary, 100, initial_indent=" " * 8, subsequent_indent=" " * 8)


def _run(options: argparse.Namespace, pipeline: Sequence[str]) -> int:
    name = "<stdin>" if options.file == "-" else options.file
    data = source.read_stream(sys.stdin.buffer, name) if options.file == "-" else source.read_file(Path(name))
    data = source.decoded(data, name)
    outputs, status = [], 0
    for part in _parts(data) if options.split_input_file and not source.is_bytecode(data) else [data]:
        output, diagnostics = _process(part, name, options, pipeline)
        outputs.append(output)
        if options.verify_diagnostics:
            diagnostics = expectations.mismatches(part.decode(errors="replace"), name, diagnostics)
        for diagnostic in diagnostics:
            print(diagnostic, file=sys.stderr)
        if any(diagnostic.severity == "error" for diagnostic in diagnostics):
            status = 1 if options.verify_diagnostics else InputError.exit_status

    result = f"{_SPLIT}\n".encode().join(outputs)
    if options.output == "-":
        sys.stdout.buffer.write(result)
        sys.stdout.flush()
    elif status == 0:
        files.write(Path(options.output), result)
    return status


def _parts(data: bytes) -> Iterator[bytes]:
    """Split the input into parts, each preceded by enough empty lines to keep its line numbers."""
    lines_before = 0
    for part in re.split(rf"(?m)^[ \t]*{_SPLIT}[ \t]*$".encode(), data):
        yield b"\n" * lines_before + part
        lines_before += part.count(b"\n")


def _process(
    data: bytes, name: str, options: argparse.Namespace, pipeline: Sequence[str]
) -> tuple[bytes, list[Diagnostic]]:
    diagnostics: list[Diagnostic] = []

    def note(diagnostic: ir.Diagnostic) -> bool:
        """Receives warnings and remarks. Errors arrive as exceptions."""
        for each in (diagnostic, *diagnostic.notes):
            if not each.message.startswith("see current operation"):
                diagnostics.append(Diagnostic.at(each.location, each.message, each.severity.name.lower()))
        return True

    def show(after: str) -> None:
        print(f"// -----// IR Dump After {after} //----- //\n{_text(module, options)}", file=sys.stderr)

    target = load_target(options.target, parse_settings(options.set))
    with mlir_context() as context, context.attach_diagnostic_handler(note):
        context.allow_unregistered_dialects = options.allow_unregistered_dialect
        try:
            blocks = Blocks.of(options.plugin)
            parsed, used = parse_extended(data, name, blocks.named)
            module = parsed.operation
            after_each = show if options.mlir_print_ir_after_all else None
            run_passes(
                module,
                *pipeline,
                target=target,
                extensions=blocks.extensions(used),
                user_passes=options.user_passes,
                after_each=after_each,
            )
            return _output(module, options), diagnostics
        except CompileError as error:
            return b"", [*diagnostics, *error.diagnostics]


def _output(module: ir.Operation, options: argparse.Namespace) -> bytes:
    if options.emit_bytecode:
        module.write_bytecode(stream := io.BytesIO())
        return stream.getvalue()
    return (translate(module) if options.mlir_to_llvmir else _text(module, options)).encode()


def _text(module: ir.Operation, options: argparse.Namespace) -> str:
    text = module.get_asm(
        print_generic_op_form=options.mlir_print_op_generic,
        enable_debug_info=options.mlir_print_debuginfo,
        use_local_scope=options.mlir_print_local_scope,
    )
    return str(text).rstrip("\n") + "\n"


if __name__ == "__main__":
    sys.exit(main())
