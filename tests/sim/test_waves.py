import re
import struct
from pathlib import Path

import pytest

import systolab
from systolab.errors import InputError, RunError
from systolab.executable import Waves
from tests.programs import matmul
from tests.sim.client import CYCLES_A_TILE, RTL_BACKENDS, Notices, run_client, tile_device

MIB = 1 << 20
PERIOD = 10


def cycles_in(path):
    """The first and the last cycle, from the FST's header block."""
    kind, _, start, end = struct.unpack_from(">BQQQ", path.read_bytes())
    assert kind == 0
    return start // PERIOD, end // PERIOD


@pytest.mark.parametrize("backend", RTL_BACKENDS)
class TestRecording:
    def test_a_whole_run(self, backend, tmp_path):
        assert run_client(tmp_path, backend, 3, waves=Waves(tmp_path / "ondes é.fst")).stdout == "0 wrong\n"
        assert cycles_in(tmp_path / "ondes é.fst") == (0, 3 * CYCLES_A_TILE - 1)

    def test_a_window(self, backend, tmp_path):
        run_client(tmp_path, backend, 10, waves=Waves(tmp_path / "run.fst", 100, 200))
        assert cycles_in(tmp_path / "run.fst") == (100, 199)

    def test_a_window_after_the_end(self, backend, tmp_path):
        progress = Notices()
        run_client(tmp_path, backend, 1, waves=Waves(tmp_path / "run.fst", 1000), progress=progress)
        assert "did not reach cycle 1000" in progress.notices[-1]
        assert not (tmp_path / "run.fst").exists()

    def test_the_limit_of_size(self, backend, tmp_path):
        progress, waves = Notices(), Waves(tmp_path / "run.fst", max_bytes=MIB)
        assert run_client(tmp_path, backend, 500, waves=waves, progress=progress).stdout == "0 wrong\n"
        assert MIB / 2 < waves.path.stat().st_size <= MIB
        assert f"ends at cycle {cycles_in(waves.path)[1] + 1}," in progress.notices[-1]

    def test_a_failed_run_keeps_its_waves_beside_its_log(self, backend, tmp_path):
        (tmp_path / "run.fst").write_text("older")
        with pytest.raises(RunError) as caught:
            run_client(tmp_path, backend, 2, "fail", waves=Waves(tmp_path / "run.fst"))
        assert (tmp_path / "run.fst").read_text() == "older"
        kept = Path(re.search("waves up to the failure: (.*)", str(caught.value))[1])
        assert cycles_in(kept) == (0, 2 * CYCLES_A_TILE - 1)


@pytest.mark.parametrize(
    ("name", "options", "backend", "message"),
    [
        ("run.fst", {"start": -1}, "verilator", "first cycle is -1"),
        ("run.fst", {"start": 5, "stop": 5}, "verilator", "is empty"),
        ("run.fst", {"max_bytes": 10}, "verilator", "at least 1 MiB"),
        ("run.fst", {}, "model", "simulates no RTL"),
        ("missing/run.fst", {}, "verilator", "folder is missing"),
        (".", {}, "verilator", "is a folder"),
    ],
)
def test_refusals(name, options, backend, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Waves(tmp_path / name, **options).check(backend)


def test_a_path_may_be_a_string_and_a_name_of_another_format_gets_a_warning(tmp_path):
    progress, waves = Notices(), Waves(str(tmp_path / "run.vcd"))
    assert waves == Waves(tmp_path / "run.vcd", 0, None, 256 * MIB)
    run_client(tmp_path, "verilator", 1, waves=waves, progress=progress)
    assert "run.vcd holds FST" in progress.notices[-1]


def test_a_recording_that_overshoots_is_cut_to_whole_blocks(tmp_path):
    run_client(tmp_path, "verilator", 500, waves=Waves(tmp_path / "tile.fst"))
    whole = (tmp_path / "tile.fst").read_bytes()
    assert len(whole) > MIB
    (tmp_path / "tile.fst.summary").write_text(f"{500 * CYCLES_A_TILE} 0")
    progress = Notices()
    Waves(tmp_path / "cut.fst", max_bytes=MIB).collect([tile_device()], tmp_path, progress)

    data, offset, blocks = (tmp_path / "cut.fst").read_bytes(), 0, []
    while offset < len(data):
        kind, length, _, end = struct.unpack_from(">BQQQ", data, offset)
        assert kind == 0 or data[offset : offset + 1 + length] in whole
        blocks.append((kind, end))
        offset += 1 + length
    assert offset == len(data) <= MIB
    (counted,) = struct.unpack_from(">Q", data, 65)
    assert [kind for kind, _ in blocks] == [0, *[8] * counted, 3, 6]
    assert blocks[0][1] == blocks[counted][1]
    assert f"ends at cycle {blocks[0][1] // PERIOD + 1}," in progress.notices[-1]


@pytest.mark.slow
@pytest.mark.parametrize("mib", [1, 12])
def test_the_limit_holds_where_an_idle_start_turns_busy(mib, tmp_path):
    waves = Waves(tmp_path / "run.fst", max_bytes=mib * MIB)
    systolab.compile(matmul(200, 200, 200), "npu").run(waves=waves)
    assert mib * MIB / 2 < waves.path.stat().st_size <= mib * MIB
