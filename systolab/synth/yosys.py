"""From RTL to a netlist of one family's primitives, through the cache."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from systolab import cache, files, toolchain
from systolab.device import Core
from systolab.errors import SynthesisError, ToolError
from systolab.progress import Progress
from systolab.synth import faults, sources
from systolab.synth.families import SCRIPTS, Family
from systolab.synth.running import run_watched

NETLIST = "netlist.json"
_MILESTONES = {r"\d+\.\d+\. Executing (\w+) pass": r"Yosys: \1"}


def synthesize(core: Core, family: Family, progress: Progress) -> Path:
    """The cache's entry, which holds `NETLIST`."""
    yosys = toolchain.find("yosys", progress)
    script = "".join(f"{command}\n" for command in _commands(core, family))
    scripts = [SCRIPTS / "check.ys", SCRIPTS / "check_rams.ys", family.script]

    def build(entry: Path) -> None:
        for name, content in sources.contents(sources.configured(core.rtl)).items():
            files.write(entry / name, content)
        for each in (*scripts, *core.shell):
            shutil.copy(each, entry)
        (entry / "main.ys").write_text(script)
        with progress.step(f"Synthesizing {core.name} for {family.name}"):
            try:
                run_watched([yosys.path, "main.ys"], entry / "yosys.log", _MILESTONES, progress)
            except ToolError:
                if message := faults.explain(entry):
                    raise SynthesisError(message) from None
                raise

    ingredients: cache.Ingredient = [core.rtl.files, core.rtl.parameters, script, [*scripts, *core.shell], yosys.banner]
    return cache.ensure(cache.folder("netlists", f"{core.name}-{family.name}", ingredients), build)


def _commands(core: Core, family: Family) -> Iterator[str]:
    top = core.rtl.top
    # Each instance becomes a module of its own, called MODULE$PATH. One thread keeps the result the same every time.
    # A board's monitor probes signals inside other modules, which slang allows only in a design that it flattens.
    hierarchy = "" if core.shell else " --best-effort-hierarchy"
    yield f"read_slang -j 1{hierarchy} --ignore-assertions --top {top} -F {sources.FILE_LIST}"
    yield from (f"read_verilog {file.name}" for file in core.shell if file.suffix == ".v")
    yield f"hierarchy -top {core.top}"
    if core.shell:
        yield "proc"
    for module in core.ram_modules:
        yield f"setattr -set systolab_ram 1 {module}$*/m:*"
    for port, (width, value) in core.tied.items():
        yield f"cd {top}; delete -port {port}; connect -nounset -set {port} {width}'d{value}; cd"
    yield "script check.ys"
    yield f"script {family.script.name}"
    yield "blackbox =A:whitebox"
    yield f"write_json {NETLIST}"
