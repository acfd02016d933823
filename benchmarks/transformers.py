"""Cycles of two transformers that `systolab quantize` has quantized, beside their predictions, and MiniLM's accuracy.

MiniLM is downloaded from Hugging Face.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime

import systolab
from examples.networks import embed
from examples.networks.quantize import random_image, save_random_network
from examples.networks.sentences import OTHERS, SAMPLES

TOKENS = 128
_ROW = "{:11}{:7}{:>15}{:>12}{:>13}{:>12}{:>8}  {}"


def measure(name: str, path: Path, inputs: list[np.ndarray], targets: list[str]) -> None:
    """Each run is checked against the cpu backend. The soc's core has no floats, so there the caller converts."""
    for target in targets:
        options = {"example_inputs": inputs, "byte_io": target == "soc"}
        report = systolab.compile(path, target, **options).run(inputs, check=True).report
        predicted = systolab.estimate(path, target, **options).predicted_cycles
        figures = f"{report.macs.accelerator:,}", f"{report.cycles:,}", f"{report.utilization:.1%}", f"{predicted:,}"
        kinds = Counter(op.name for op in report.ops if op.placement == "host")
        on_host = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        print(_ROW.format(name, target, *figures, f"{predicted / report.cycles - 1:+.2%}", on_host), flush=True)


def cosines(path: Path) -> list[float]:
    """Between the float model's embeddings and the int8 one's. The cpu backend gives the npu's bits, sooner."""
    program = systolab.compile(path, "npu", backend="cpu", sizes={"batch_size": 1, "sequence_length": TOKENS})
    session = onnxruntime.InferenceSession(embed.float_model())
    return [
        float(embed.embedding(program(**tokens), tokens) @ embed.embedding(session.run(None, tokens)[0], tokens))
        for tokens in (embed.tokenized(sentence, TOKENS) for sentence in OTHERS)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=["npu", "soc"], help="repeatable; by default both")
    targets = parser.parse_args().target or ["npu", "soc"]

    print(_ROW.format("network", "target", "MACs", "cycles", "utilization", "predicted", "error", "on the host"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        save_random_network("deit_tiny", path)
        measure("DeiT-Tiny", path, [random_image(224)], targets)
        systolab.quantize(embed.float_model(), [embed.tokenized(sentence, TOKENS) for sentence in SAMPLES], path)
        measure("MiniLM", path, list(embed.tokenized(OTHERS[0], TOKENS).values()), targets)
        found = cosines(path)
    print(f"MiniLM's cosine on {len(found)} other sentences: mean {np.mean(found):.4f}, worst {min(found):.4f}")


if __name__ == "__main__":
    main()
