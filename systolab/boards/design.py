"""A target on a board as RTL. The bitstream and the simulation are both made from this."""

import random
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from systolab import cache
from systolab.boards.description import Board, board_names, load_board
from systolab.device import Core, Design, rtl_files, rtl_folder
from systolab.errors import InputError, ToolError
from systolab.progress import Progress
from systolab.sim import npu, soc
from systolab.target import Target, load_target
from systolab.target.npu import NpuTarget
from systolab.toolchain.process import run_logged

ROM_WORDS = 1024
PLACEHOLDER = "rom.hex"
"""What the ROM holds during place and route: see rtl/board/board_rom.v."""

_HERE = Path(__file__).parent
_GENERATORS = ("litex", "litedram", "migen")


@dataclass(frozen=True)
class BoardTarget:
    """A target, and the board that its `host.board` names."""

    target: NpuTarget
    board: Board

    @classmethod
    def for_board(cls, spec: str, settings: Mapping[str, object] = {}) -> "BoardTarget":
        """The target that a board's description chooses, with `settings` on top."""
        board = load_board(spec)
        name = spec if spec in board_names() else str(Path(spec).resolve())
        host = {"cpu": "vexriscv", "board": name, "memory_mib": board.sdram.mib, "clock_mhz": board.clock_mhz}
        return cls.of(load_target({**board.npu, "accelerator": "npu", "host": host}, settings))

    @classmethod
    def of(cls, target: Target) -> "BoardTarget":
        if not (target.host.board and isinstance(target, NpuTarget) and target.host.cpu == "vexriscv"):
            raise InputError(
                "the backend 'board' needs the target of a board: give --target DIR/target.toml,"
                " which `systolab board ulx3s -o DIR` writes"
            )
        board = load_board(target.host.board)
        if target.host.memory_mib > board.sdram.mib:
            raise InputError(f"host.memory_mib is {target.host.memory_mib}, and the board has {board.sdram.mib} MiB")
        if target.host.clock_mhz != board.clock_mhz:
            raise InputError(
                f"host.clock_mhz is {target.host.clock_mhz:g}, and the board's description says {board.clock_mhz:g}"
            )
        return cls(target, board)

    @property
    def name(self) -> str:
        return Path(self.target.host.board).stem

    def system(self, progress: Progress) -> Design:
        """All that is SystemVerilog."""
        parameters = {**npu.design(self.target).parameters, "MEMORY_BITS": self.board.address_bits}
        return Design("board_system", (*soc.sources(self.target, progress), *rtl_files("board")), parameters)

    def core(self, progress: Progress) -> Core:
        top = self.top_level(progress)
        shell = top / "top.v", rtl_folder() / "board" / "board_rom.v", top / PLACEHOLDER
        return replace(npu.core(self.target), name="board", rtl=self.system(progress), ram_modules=(), shell=shell)

    def top_level(self, progress: Progress) -> Path:
        """The cache's entry that holds `top.v`, `top.lpf` and `PLACEHOLDER`."""
        try:
            versions = [version(name) for name in _GENERATORS]
        except PackageNotFoundError:
            raise ToolError("a board's top level is made with LiteX: pip install 'systolab[board]'") from None
        description = self.board.model_dump_json(exclude={"npu"})

        def build(entry: Path) -> None:
            (entry / "board.json").write_text(description)
            with progress.step(f"Generating the top level of {self.name}"):
                command = [sys.executable, "-P", "-m", "systolab.boards.top", str(entry / "board.json")]
                try:
                    run_logged(command, entry / "litex.log", what="running LiteX")
                except ToolError:
                    if (refusal := entry / "refusal.txt").exists():
                        raise InputError(f"{self.target.host.board}: error: {refusal.read_text()}") from None
                    raise
            words = random.Random(0)
            (entry / PLACEHOLDER).write_text("".join(f"{words.getrandbits(32):08x}\n" for _ in range(ROM_WORDS)))

        return cache.ensure(cache.folder("boards", "top", [description, versions, _HERE / "top.py"]), build)
