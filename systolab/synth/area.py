"""Counts a netlist's resources, in all and by module."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from systolab.synth.families import Family
from systolab.synth.netlist import Netlist, enclosing
from systolab.synth.report import Area, ModuleResources


def measure(netlist: Netlist, family: Family) -> Area:
    places: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for cell in netlist.cells:
        places[_folded(enclosing(netlist.owners[cell.name], netlist.instances))][cell.type] += 1
    copies = Counter(map(_folded, netlist.instances))
    names = {_folded(path): module for path, module in netlist.instances.items()}
    modules = [
        ModuleResources(instance=path, module=names[path], copies=copies[path], **_sum(places[path], family))
        for path in sorted(names, key=lambda path: path.split("."))
    ]
    cells = Counter(sorted(cell.type for cell in netlist.cells))
    return Area(cells=cells, modules=modules, **_sum(cells, family))


def with_delays(modules: list[ModuleResources], arrivals: Mapping[str, float]) -> list[ModuleResources]:
    """Adds each module's slowest path. `arrivals` maps the names of registers and memories to nanoseconds."""
    rows = {row.instance: row for row in modules}
    for signal, arrival in sorted(arrivals.items(), key=lambda item: item[1]):
        instance = enclosing(_folded(signal), rows)
        rows[instance] = rows[instance].model_copy(update={"slowest_path_ns": round(arrival, 2)})
    return list(rows.values())


def _folded(path: str) -> str:
    return re.sub(r"\[-?\d+\]", "[*]", path)


def _sum(cells: Counter[str], family: Family) -> Counter[str]:
    total: Counter[str] = Counter()
    for cell_type, count in cells.items():
        total.update({resource: count * each for resource, each in family.cost(cell_type).counts().items()})
    return total
