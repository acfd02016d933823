"""`make coverage`: Verilator's line coverage of the npu and its array, under random programs and every fault."""

import os
import re
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from systolab.sim import npu
from tests.rtl.npu import calls, faults
from tests.rtl.npu.replay import check, replay, smallest
from tests.rtl.npu.streams import Stream

LEAST_PERCENT = 95
TARGETS = [smallest(4, 128), smallest(8, 32)]
"""A bus that is wider than the array, and one that is narrower."""


def instrumented(target):
    device = npu.device(target)
    return replace(device, rtl=replace(device.rtl, flags=(*device.rtl.flags, "--coverage-line")))


def runs(target):
    """Yields after each run of the simulator. Each one's results are checked."""
    for seed in range(3):
        stream = Stream(target, seed)
        program, memory = stream.program(1500), stream.memory()
        yield check(target.model_copy(update={"stall_seed": seed}), "verilator", program, memory, instrumented)
    program = [call for fault in faults.FAULTS for call in (*fault.until_error(), calls.Reset())]
    result = replay(target, "verilator", program, np.zeros(64, np.uint8), instrumented)
    assert result.statuses == [fault.status for fault in faults.FAULTS]
    yield result


def read_points(path):
    """Hits by file, line, column and kind, summed over instances."""
    points = Counter()
    for key, hits in re.findall(r"^C '(.*)' (\d+)$", path.read_text(), re.MULTILINE):
        fields = dict(field.split("\x02") for field in key.split("\x01")[1:])
        points[Path(fields["f"]).name, int(fields["l"]), fields["n"], fields["o"]] += int(hits)
    return points


def main():
    points = Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SYSTOLAB_NPU_COVERAGE"] = str(data := Path(folder, "coverage.dat"))
        for target in TARGETS:
            for _ in runs(target):
                points.update(read_points(data))

    names = [file.name for file in npu.design(TARGETS[0]).files]
    totals, missed = Counter(name for name, *_ in points if name in names), defaultdict(list)
    for (name, line, _, kind), hits in sorted(points.items()):
        if name in names and hits == 0:
            missed[name].append(f"{line} ({kind})")
    for name in filter(totals.get, names):
        print(f"{name:26}{totals[name] - len(missed[name]):5} of {totals[name]:<5}{', '.join(missed[name])}")
    percent = 100 * (1 - sum(map(len, missed.values())) / totals.total())
    print(f"Line coverage: {percent:.1f}% of {totals.total()} points; at least {LEAST_PERCENT}% is required")
    return 0 if percent >= LEAST_PERCENT else 1


if __name__ == "__main__":
    sys.exit(main())
