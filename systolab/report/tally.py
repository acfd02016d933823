"""Joins the compiler's rows with a run's counters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from systolab.compiler.placement.report_rows import Row
from systolab.executable.counters import NO_OP, OpCounters
from systolab.executable.timeline import DeviceTimeline
from systolab.report.schema import Macs, OpReport, Report, Seconds, Share, Timeline
from systolab.target import Target


def tally(
    rows: Sequence[Row],
    counted: Mapping[int, OpCounters],
    target: Target,
    *,
    timelines: Mapping[str, DeviceTimeline] = {},
    predicted: bool = False,
    **fields: Any,
) -> Report:
    """Predictions come among the rows' details. `predicted` says that there would be some, were there any rows."""
    counts = {number: _flattened(counters) for number, counters in counted.items()}
    numbered = dict(enumerate(rows))
    if any(counts.get(NO_OP, {}).values()):
        numbered[NO_OP] = Row("calls from C", None, target.accelerator, None)
    totals: Counter[str] = Counter()
    for counters in counts.values():
        totals.update(counters)
    is_simulated = totals["cycles"] > 0

    def utilization(macs: int | None, cycles: int | None) -> float | None:
        return macs / (cycles * target.dim**2) if cycles and macs is not None else None

    def figures(counters: Mapping[str, int], macs: int | None) -> dict[str, Any]:
        """`macs` is None for a block, which has multipliers of its own and so says nothing of the array's."""
        cycles = counters.get("cycles", 0)
        return {
            "cycles": cycles if is_simulated else None,
            "utilization": utilization(macs, cycles),
            "counters": {name: count for name, count in counters.items() if name not in ("macs", "cycles")},
        }

    def op_report(row: Row, counters: Mapping[str, int]) -> OpReport:
        macs = counters.get("macs", 0)
        return OpReport(
            name=row.name,
            location=row.location,
            placement="accelerator" if row.accelerator else "host",
            accelerator=row.accelerator,
            reason=row.reason,
            macs=macs,
            **figures(counters, macs if row.accelerator in (None, target.accelerator) else None),
            predicted_utilization=utilization(macs, row.details.get("predicted_cycles")),
            **row.details,
        )

    ops = [op_report(row, counts.get(number, {})) for number, row in numbered.items()]
    macs = Macs(total=totals["macs"], accelerator=sum(op.macs for op in ops if op.accelerator))
    if predicted or any(op.predicted_seconds for op in ops):
        fields |= _predicted_totals(ops)
        fields["predicted_utilization"] = utilization(macs.accelerator, fields["predicted_cycles"])
    indices = {number: index for index, number in enumerate(numbered)}
    fields["timelines"] = [_timeline(name, each, indices, counted) for name, each in timelines.items()]
    fields["accelerators"] = {name: _share(name, ops) for name in dict.fromkeys(op.accelerator for op in ops) if name}
    description = target.model_dump(exclude={"format"})
    return Report(target=description, macs=macs, ops=ops, **figures(totals, macs.accelerator), **fields)


def _share(accelerator: str, ops: Sequence[OpReport]) -> Share:
    own = [op for op in ops if op.accelerator == accelerator]
    cycles = None if own[0].cycles is None else sum(op.cycles or 0 for op in own)
    return Share(cycles=cycles, macs=sum(op.macs for op in own))


def _timeline(
    device: str, recorded: DeviceTimeline, indices: Mapping[int, int], counted: Mapping[int, OpCounters]
) -> Timeline:
    """The clock runs on while the driver reads the last counters, and those cycles are no part of the run."""
    cycles = sum(op.devices.get(device, {}).get("cycles", 0) for op in counted.values())
    bins = -(-cycles // recorded.cycles_per_bin)
    return Timeline(
        accelerator=device,
        spans=[(indices[number], length) for number, length in recorded.spans],
        cycles_per_bin=recorded.cycles_per_bin,
        activity={engine: list(counts[:bins]) for engine, counts in recorded.engines.items()},
    )


def _predicted_totals(ops: Sequence[OpReport]) -> dict[str, Any]:
    counters: Counter[str] = Counter()
    for op in ops:
        counters.update(op.predicted_counters or {})
    seconds = [op.predicted_seconds for op in ops if op.predicted_seconds]
    accelerator = sum(each.accelerator for each in seconds)
    host = None if any(each.host is None for each in seconds) else sum(each.host or 0 for each in seconds)
    return {
        "predicted_cycles": sum(op.predicted_cycles or 0 for op in ops),
        "predicted_counters": dict(counters),
        "predicted_seconds": Seconds(
            accelerator=accelerator, host=host, total=None if host is None else accelerator + host
        ),
    }


def _flattened(op: OpCounters) -> Counter[str]:
    counts = Counter(macs=op.macs)
    for counters in op.devices.values():
        counts.update(counters)
    return counts
