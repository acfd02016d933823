"""Download a float MiniLM, quantize it, and find out on the npu's RTL how alike some sentences are."""

import argparse
import tempfile
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Padding, Tokenizer, Truncation

import systolab
from examples.networks.architectures import Floats
from examples.networks.sentences import OTHERS, SAMPLES

MODEL = "Xenova/all-MiniLM-L6-v2"
Tokens = dict[str, NDArray[np.int64]]


def float_model() -> Path:
    return Path(hf_hub_download(MODEL, "onnx/model.onnx"))


@cache
def _tokenizer() -> CompiledTokenizer:
    return Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()


def tokenized(sentence: str, length: int) -> Tokens:
    """The model's inputs, padded or cut to `length` tokens."""
    tokens = _tokenizer().encode(sentence, padding=Padding(length=length), truncation=Truncation(max_length=length))
    lists = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    return {name: np.array([values], np.int64) for name, values in lists.items()}


def embedding(states: Floats, tokens: Tokens) -> Floats:
    """The mean over the tokens that are no padding, at unit length."""
    mean = states[tokens["attention_mask"] == 1].mean(0)
    return mean / np.linalg.norm(mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="*", default=OTHERS[:4], metavar="SENTENCE")
    parser.add_argument("--tokens", type=int, default=32, help="the length to which each sentence is padded or cut")
    parser.add_argument("--backend", default="verilator", choices=["verilator", "model", "cpu"])
    parser.add_argument("--save", type=Path, metavar="FILE.onnx", help="keep the quantized model")
    arguments = parser.parse_args()
    if len(arguments.sentences) < 2 or not 3 <= arguments.tokens <= 512:
        parser.error("give at least two sentences, and from 3 to 512 tokens")

    inputs = [tokenized(sentence, arguments.tokens) for sentence in arguments.sentences]
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.save or Path(folder, "minilm.onnx")
        print(
            systolab.quantize(float_model(), [tokenized(text, arguments.tokens) for text in SAMPLES], path), end="\n\n"
        )
        sizes = {"batch_size": 1, "sequence_length": arguments.tokens}
        program = systolab.compile(path, "npu", backend=arguments.backend, sizes=sizes)
        vectors = [embedding(program(**tokens), tokens) for tokens in inputs]

    print(program.report, end="\n\n")
    pairs = combinations(zip(vectors, arguments.sentences, strict=True), 2)
    for cosine, first, second in sorted(((a @ b, one, other) for (a, one), (b, other) in pairs), reverse=True):
        print(f"{cosine:5.2f}  {first}  |  {second}")


if __name__ == "__main__":
    main()
