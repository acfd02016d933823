"""Saves one of the example networks in int8, with random weights."""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

import systolab
from examples.networks.architectures import ARCHITECTURES, Floats, random_weights


def quantize(model: onnx.ModelProto, images: Iterable[Floats], path: Path) -> None:
    """The images set the activations' scales."""
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "float.onnx"))
        systolab.quantize(Path(folder, "float.onnx"), images, path)


def random_image(size: int, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).standard_normal((1, 3, size, size), np.float32)


def save_random_network(name: str, path: Path, size: int = 224) -> None:
    """Cycles do not depend on the weights, so this takes as long on the npu as a trained network does."""
    quantize(ARCHITECTURES[name](random_weights, size), [random_image(size)], path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Save an int8 network with random weights.")
    parser.add_argument("network", choices=ARCHITECTURES)
    parser.add_argument("path", type=Path)
    parser.add_argument("--size", type=int, default=224, help="the image's height and width")
    arguments = parser.parse_args()
    save_random_network(arguments.network, arguments.path, arguments.size)


if __name__ == "__main__":
    main()
