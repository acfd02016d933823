"""`--placement auto` and `--place`."""

import json

import numpy as np
import pytest

import systolab
from systolab import InputError
from systolab.progress import Progress
from tests import estimate_programs as programs
from tests.networks import save_three_layers
from tests.programs import integers, matmul, matmul_inputs

LARGE_AND_TINY = """
func.func @f(%a: tensor<32x64xi8>, %b: tensor<64x32xi8>, %c: tensor<32x32xi32>,
             %x: tensor<1x4xi8>, %y: tensor<4x2xi8>, %z: tensor<1x2xi32>) -> (tensor<32x32xi32>, tensor<1x2xi32>) {
  %huge = linalg.matmul ins(%a, %b : tensor<32x64xi8>, tensor<64x32xi8>)
                        outs(%c : tensor<32x32xi32>) -> tensor<32x32xi32>
  %tiny = linalg.matmul ins(%x, %y : tensor<1x4xi8>, tensor<4x2xi8>) outs(%z : tensor<1x2xi32>) -> tensor<1x2xi32>
  return %huge, %tiny : tensor<32x32xi32>, tensor<1x2xi32>
}
"""
LARGE, TINY = "<string>:4:11", "<string>:6:11"


def products(report):
    return [op for op in report.ops if op.name == "linalg.matmul"]


@pytest.mark.parametrize("target", ["tile", "npu"])
def test_auto_puts_each_op_where_it_is_cheaper(target):
    report = systolab.compile(LARGE_AND_TINY, target, placement="auto").run(check=True).report
    large, tiny = products(report)
    assert (large.placement, tiny.placement, tiny.cycles) == ("accelerator", "host", 0)
    assert "cheaper on the host" in tiny.reason
    assert large.predicted_costs.accelerator < large.predicted_costs.host == pytest.approx(32 * 64 * 32 * 2 / 100e6)
    assert tiny.predicted_costs.accelerator > tiny.predicted_costs.host == pytest.approx(8 * 2 / 100e6)

    others = [systolab.estimate(LARGE_AND_TINY, target, places={op: "host"}) for op in (LARGE, "linalg.matmul")]
    others.append(systolab.estimate(LARGE_AND_TINY, target))
    assert report.predicted_seconds.total < min(other.predicted_seconds.total for other in others)
    assert report.predicted_cycles == pytest.approx(report.cycles, rel=0.05)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"placement": "auto", "settings": {"host.clock_mhz": 1e6, "host.cycles_per_mac": 0.1}}, ["host", "host"]),
        ({"placement": "auto", "settings": {"host.cycles_per_mac": 1000}}, ["accelerator", "accelerator"]),
        ({"placement": "auto", "places": {TINY: "accelerator"}}, ["accelerator", "accelerator"]),
        ({"placement": "auto", "places": {LARGE: "host"}}, ["host", "host"]),
        ({"placement": "host", "places": {TINY: "accelerator"}}, ["host", "accelerator"]),
        ({"places": {LARGE: "host"}}, ["host", "accelerator"]),
        ({"places": {"linalg.matmul": "host", LARGE: "accelerator"}}, ["accelerator", "host"]),
    ],
)
def test_the_host_section_and_the_user_decide(options, expected):
    assert [op.placement for op in products(systolab.estimate(LARGE_AND_TINY, **options))] == expected


def test_the_hosts_packing_counts_against_the_accelerator():
    """One filter uses each byte of its im2col once, so making the matrix costs what the products would."""
    image, window, result = "tensor<1x18x18x8xi8>", "tensor<3x3x8x1xi8>", "tensor<1x16x16x1xi32>"
    source = f"""func.func @f(%x: {image}, %w: {window}, %c: {result}) -> {result} {{
      %r = linalg.conv_2d_nhwc_hwcf ins(%x, %w : {image}, {window}) outs(%c : {result}) -> {result}
      return %r : {result}
    }}"""
    free_calls = {"host.cycles_per_call": 0, "host.copy_bytes_per_cycle": 1e6}
    for cycles_per_operation, place in ((1, "host"), (0.01, "accelerator")):
        settings = free_calls | {"host.cycles_per_operation": cycles_per_operation}
        report = systolab.estimate(source, placement="auto", settings=settings)
        assert [op.placement for op in report.ops if op.macs] == [place]


def test_a_layer_in_the_middle_of_a_network_can_be_kept_on_the_host(tmp_path):
    path = save_three_layers(tmp_path / "net.onnx", names=["first", "a=b", "/block/last"])
    program = systolab.compile(path, "npu", backend="model", places={"a=b": "host"})
    ops = [op for op in program.run(check=True).report.ops if op.macs]
    assert [op.placement for op in ops] == ["accelerator", "host", "accelerator"]
    assert ops[1].reason == "--place keeps it on the host"


def test_a_report_predicts_nothing_that_other_inputs_would_belie(rng):
    program = systolab.compile(matmul("?", 64, 32), placement="auto", example_inputs=matmul_inputs(rng, 32, 64, 32))
    report = program.run(matmul_inputs(rng, 3, 64, 32)).report
    assert (report.predicted_cycles, report.predicted_seconds) == (None, None)
    assert products(report)[0].predicted_costs.host == pytest.approx(32 * 64 * 32 * 2 / 100e6, rel=1e-3)


def test_auto_says_when_it_has_nothing_to_go_by(rng):
    class Listener(Progress):
        heard = ""

        def notice(self, text):
            self.heard += text

    listener = Listener()
    program = systolab.compile(programs.COUNTED_LOOP, backend="model", placement="auto", progress=listener)
    assert "no prediction to go by" in listener.heard
    inputs = integers(rng, (16, 16)), integers(rng, (16, 16)), np.zeros((16, 16), np.int32), 2
    assert program.run(inputs).report.macs.accelerator == 2 * 16**3


def test_the_flags_reach_a_compiled_folder(cli, folder):
    (folder / "sub").mkdir()
    (folder / "sub" / "two.mlir").write_text(LARGE_AND_TINY)
    cli("compile", "sub/two.mlir", "-o", "out", "--placement", "auto", "--place", "two.mlir:6:11=accelerator")
    cli("run", "out", "--report", "r.json")
    report = json.loads((folder / "r.json").read_text())
    assert report["macs"]["accelerator"] == report["macs"]["total"]
    assert report["predicted_cycles"] == report["cycles"]


@pytest.mark.parametrize(
    ("source", "places", "message"),
    [
        (LARGE_AND_TINY, {"<string>:6:1": "host"}, f"no operation has this location or name; the nearest are {TINY}"),
        (LARGE_AND_TINY, {TINY: "gpu"}, "there is no place 'gpu'"),
        (matmul(4, 4, 4, "f32", "f32"), {"linalg.matmul": "accelerator"}, "no accelerator can take it: .*floats"),
    ],
    ids=["name", "place", "float"],
)
def test_a_bad_place_is_refused(source, places, message):
    with pytest.raises(InputError, match=message):
        systolab.compile(source, places=places)
