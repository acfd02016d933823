"""Boards' descriptions, their targets and their top levels, and what the commands refuse."""

import re
from pathlib import Path

import pytest

import systolab
from systolab.boards import description
from systolab.boards.bitstream import check_timing
from systolab.boards.block_rams import replace_rom
from systolab.boards.design import BoardTarget
from systolab.boards.rom import identity
from systolab.progress import SILENT
from systolab.synth.report import CriticalPath, Timing

ULX3S = Path(description.__file__).with_name("ulx3s.toml").read_text()


def described(folder, *changes):
    text = ULX3S
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.toml").write_text(text)
    return "mine.toml"


def test_the_target_file_holds_the_whole_design(cli, folder):
    cli("board", "ulx3s", "-o", "out", "--target-only", "--set", "dim=2", "--set", "host.max_cycles=5")
    target = systolab.load_target("out/target.toml")
    assert (target.dim, target.host.max_cycles, target.host.memory_mib, target.host.hertz) == (2, 5, 32, 50e6)
    assert target == BoardTarget.for_board("ulx3s", {"dim": 2, "host.max_cycles": 5}).target
    assert "chunks_queued = " in (folder / "out" / "target.toml").read_text()
    assert [file.name for file in (folder / "out").iterdir()] == ["target.toml"]


def test_a_second_board_is_one_file(cli, folder):
    changes = ('"M1"', '"A4"'), ("oscillator_mhz = 25", "oscillator_mhz = 100"), ("MT48LC16M16", "AS4C32M16")
    cli("board", described(folder, *changes, ("mib = 32", "mib = 64")), "-o", "out", "--target-only")
    design = BoardTarget.of(systolab.load_target("out/target.toml"))
    top = design.top_level(SILENT)
    assert 'LOCATE COMP "rx" SITE "A4"' in (top / "top.lpf").read_text()
    assert 'FREQUENCY_PIN_CLKI = "100.0"' in (top / "top.v").read_text()
    assert design.system(SILENT).parameters["MEMORY_BITS"] == 26


def test_only_what_changes_the_bitstream_changes_its_identity(folder):
    def of(board, **settings):
        return identity(BoardTarget.for_board(board, settings), SILENT)

    assert of("ulx3s") == of("ulx3s", memory_latency=99) == of(described(folder))
    assert len({of("ulx3s"), of("ulx3s", row_unit=False), of(described(folder, ('"M1"', '"A4"')))}) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('rx = "M1"', ""), "mine.toml: error: pins.rx: Field required"),
        (('"U19 E20"', '"U19"'), "mine.toml: error: sdram.pins.dm: "),
        (("baud = 1_000_000", "baud = 3_000_000\nclock = 1"), "mine.toml: error: clock: Extra"),
        (("clock_mhz = 50", "clock_mhz = 10.4"), "cannot be divided to within 2% of 1000000 baud"),
        (("[pins]", "[pins"), "mine.toml: error: Expected"),
        (("MT48LC16M16", "MT41K128M16"), "LiteDRAM knows no SDR chip 'MT41K128M16'"),
    ],
)
def test_a_wrong_description_is_refused(folder, change, message):
    with pytest.raises(systolab.InputError, match=re.escape(message)):
        systolab.build_board(described(folder, change), "out")
    assert not (folder / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("board arty -o out", "there is no board 'arty': give ulx3s"),
        ("board ulx3s -o out --set host.memory_mib=64", "the board has 32 MiB"),
        ("board ulx3s -o out --set host.clock_mhz=60", "the board's description says 50"),
        ("run gemm.mlir --backend board --port sim", "needs the target of a board"),
        ("run gemm.mlir --backend board", "needs a port"),
        ("run gemm.mlir --backend model --port sim", "a port is for the backend 'board'"),
        ("run gemm.mlir --backend board --port none --waves w.fst", "a real board records none"),
    ],
)
def test_wrong_flags_are_refused(cli, arguments, message):
    with pytest.raises(systolab.InputError, match=re.escape(message)):
        cli(*arguments.split())


def test_a_missed_clock_is_an_error():
    path = CriticalPath(start="here", end="there", logic_ns=9, routing_ns=11.1, through=[])
    check_timing(50.0, 50, Timing(fmax_mhz=50.0, critical_path=path))
    with pytest.raises(systolab.SynthesisError, match=r"reaches 49\.96 MHz.* 50 MHz\n.* from here to there"):
        check_timing(49.96, 50, Timing(fmax_mhz=50.0, critical_path=path))


def test_the_roms_words_replace_the_placeholder_and_nothing_else(rng):
    def configuration(words):
        blocks = [word & 0x3FFFF for word in words], other, [word >> 18 << 2 | 1 for word in words]
        text = ".device LFE5U-85F\n"
        for number, block in enumerate(blocks):
            entries = [f"{word >> shift & 0x1FF:03x}" for word in block for shift in (0, 9)]
            text += f"\n.bram_init {number}\n" + "".join(" ".join(entries[i : i + 8]) + "\n" for i in range(0, 2048, 8))
        return text

    placeholder, words, other = rng.integers(0, 2**32, (3, 1024)).tolist()
    assert replace_rom(configuration(placeholder), placeholder, words) == configuration(words)
    with pytest.raises(systolab.SynthesisError, match="32 bits of the boot ROM's words are in no block RAM"):
        replace_rom(configuration(words), placeholder, words)
