"""The CPU time and peak memory of compiling models for `npu`: rows of bytes on the host, and large weights."""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

_MIB = 2**20
_ROW = "{:36}{:>13}{:>11}{:>10}{:>13}{:>10}"


def _models() -> Mapping[str, Callable[[Path], object]]:
    """What saves each model. The imports are here so that the measured process does without them."""
    import onnx

    from benchmarks import models
    from examples.networks.quantize import save_random_network

    return {
        "a Concat of 2 × 14×14×8": lambda path: onnx.save(models.joined_convolutions(8), path),
        "a Concat of 2 × 14×14×116": lambda path: onnx.save(models.joined_convolutions(116), path),
        "MobileNetV2": lambda path: save_random_network("mobilenet_v2", path),
        "ShuffleNetV2": lambda path: save_random_network("shufflenet_v2", path),
        "9 layers of 4096×4096": lambda path: onnx.save(models.dense_layers(9, 4096), path),
        "1 layer of 12288×12288": lambda path: onnx.save(models.dense_layers(1, 12288), path),
        "a decoder of 30 layers": lambda path: onnx.save(models.decoder(), path),
    }


def main() -> None:
    print(_ROW.format("model", "file, MiB", "compile s", "peak MiB", "with a run s", "peak MiB"))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.onnx")
        for number, (name, save) in enumerate(_models().items()):
            save(path)
            command = [sys.executable, "-m", "benchmarks.compile_cost", path]
            # The very first run may have to build the runtime.
            for _ in range(1 if number else 2):
                figures = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
            print(_ROW.format(name, f"{path.stat().st_size / _MIB:.1f}", *figures), flush=True)


def compile_and_run(path: str) -> None:
    import systolab

    program = systolab.compile(path, "npu", backend="model")
    _print_cost()
    program.run()
    _print_cost()


def _print_cost() -> None:
    """The CPU seconds of this process and its children so far, and its own peak memory."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    # `ru_maxrss` would start at the peak of the parent, which has held the whole model.
    peak_kib = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    print(f"{sum(usage.ru_utime + usage.ru_stime for usage in usages):.1f} {peak_kib // 1024}")


if __name__ == "__main__":
    compile_and_run(sys.argv[1]) if sys.argv[1:] else main()
