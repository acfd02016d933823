"""`systolab.build_board`: a bitstream for an FPGA board, and the target that programs for it are compiled with."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from systolab import files
from systolab.boards.bitstream import build_bitstream
from systolab.boards.design import BoardTarget
from systolab.errors import InputError
from systolab.progress import SILENT, Progress
from systolab.synth.report import SynthesisReport
from systolab.target import Target

BITSTREAM, TARGET = "top.bit", "target.toml"


def build_board(
    board: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    settings: Mapping[str, object] = {},
    seed: int = 1,
    target_only: bool = False,
    progress: Progress = SILENT,
) -> SynthesisReport | None:
    """Write `top.bit` and `target.toml` into `folder`, and return the area and the clock.

    Args:
        board: `"ulx3s"`, or a board's description as a TOML file.
        settings: Changes to the npu that the description chooses, such as `{"dim": 8}`.
        seed: For place and route.
        target_only: Build nothing, and write only `target.toml`, which is all that the port `sim` needs.
    """
    files.check_writable(Path(folder), folder=True)
    if not 0 < seed < 1 << 31:
        raise InputError(f"the seed is {seed}, and must be from 1 to 2^31 - 1")
    design = BoardTarget.for_board(os.fspath(board), settings)
    bitstream, report = (None, None) if target_only else build_bitstream(design, seed, progress)
    with files.together():
        if bitstream:
            files.write(Path(folder, BITSTREAM), bitstream.read_bytes())
        files.write(Path(folder, TARGET), _as_toml(design.target))
    return report and report.model_copy(update={"name": design.name, "target": design.target.model_dump()})


def _as_toml(target: Target) -> str:
    """Every setting of the design is written, so that a later change of a default cannot part it from its bitstream."""

    def lines(table: Mapping[str, object]) -> str:
        values = {key: value for key, value in table.items() if value is not None and not isinstance(value, dict)}
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())

    fields = target.model_dump(exclude_defaults=True)
    fields = target.model_dump(include={"format", *target.design_settings}) | fields
    tables = (f"\n[{name}]\n{lines(table)}" for name, table in fields.items() if isinstance(table, dict))
    return lines(fields) + "".join(tables)
