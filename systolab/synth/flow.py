"""From a core to its report: synthesis, the counts, and place and route if that is wanted."""

from pathlib import Path

from systolab import cache, toolchain
from systolab.device import Core
from systolab.errors import InputError, SynthesisError
from systolab.progress import SILENT, Progress
from systolab.synth import area, families, netlist, nextpnr, report, yosys
from systolab.synth.report import Area, Shortage, SynthesisReport, Timing


def implement(
    core: Core,
    family_name: str = "ecp5",
    *,
    pnr: bool = False,
    speed_grade: int = 6,
    pinout: nextpnr.Pinout | None = None,
    progress: Progress = SILENT,
) -> SynthesisReport:
    family = families.FAMILIES.get(family_name)
    if family is None:
        raise InputError(f"there is no family '{family_name}': give one of {', '.join(families.FAMILIES)}")
    if pnr and family.part is None:
        raise InputError(f"place and route is for ecp5 alone; {family.name} gives counts")
    if speed_grade not in nextpnr.SPEED_GRADES:
        raise InputError(f"there is no speed grade {speed_grade}: give 6, the slowest, 7 or 8")

    synthesized = yosys.synthesize(core, family, progress)
    used = _area(core, family, synthesized)
    shortages = _shortages(core, family, used)
    timing = Timing()
    if pnr:
        if shortages:
            raise SynthesisError(f"{core.name} does not fit the {family.part}: {'; '.join(map(str, shortages))}")
        placed = nextpnr.place_and_route(core, synthesized, speed_grade, progress, pinout)
        timing = nextpnr.timing(placed, speed_grade)
        used = used.model_copy(update={"modules": area.with_delays(used.modules, nextpnr.arrivals(placed))})
    return SynthesisReport(
        name=core.name,
        top=core.top,
        parameters=dict(core.rtl.parameters),
        family=family.name,
        part=family.part,
        capacity=family.capacity,
        shortages=shortages,
        tools={name: toolchain.find(name).version for name in (("yosys", "nextpnr") if pnr else ("yosys",))},
        **dict(used),
        **dict(timing),
    )


def _area(core: Core, family: families.Family, synthesized: Path) -> Area:
    """Counts the netlist's resources. The result is cached, since a large netlist takes seconds to read."""

    def build(entry: Path) -> None:
        measured = area.measure(netlist.Netlist(synthesized / yosys.NETLIST, core.top), family)
        (entry / "area.json").write_text(measured.model_dump_json())

    code = [Path(str(module.__file__)) for module in (area, families, netlist, report)]
    entry = cache.ensure(cache.folder("areas", core.name, [synthesized.name, code]), build)
    return Area.model_validate_json((entry / "area.json").read_bytes())


def _shortages(core: Core, family: families.Family, used: Area) -> list[Shortage]:
    return [
        Shortage(resource=resource, needed=used[resource], available=most, lower=list(core.levers.get(resource, ())))
        for resource, most in (family.capacity.counts() if family.capacity else {}).items()
        if used[resource] > most
    ]
