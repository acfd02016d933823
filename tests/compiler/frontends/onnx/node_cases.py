"""Runs the node tests that come with the `onnx` package, and writes docs/onnx-operators.md.

    python -m tests.compiler.frontends.onnx.node_cases [OPERATOR]... [--table FILE] [--pin]

The exit status is 1 if any case gives a wrong result, or fails with anything but a refusal that names its operator.
"""

import argparse
import re
import sys
import tempfile
import warnings
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

import systolab
from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.onnx.importer import read_graph

RIGHT, WITH_CONSTANTS, REFUSED, WRONG = "right", "right with constants", "refused", "wrong"
LETTERS = {RIGHT: "r", WITH_CONSTANTS: "c", REFUSED: "-", WRONG: "!"}
PINS = Path(__file__).with_name("node_verdicts.txt")
PINS_HEADER = """# The verdicts on the node tests of onnx {version}. `make onnx-table` writes this file.
# A line has an operator, a checksum of its tests' names, and a letter for each test in the order of those names.
# r: right, c: right with constants, -: refused by name.
"""
CASES_IN_A_PROGRAM = 40
"""Compiling and linking cost the same for many small graphs as for one."""

HEADER = """# ONNX operators

The node tests of `onnx` {version}, on the `cpu` backend, at the tolerances that each test states. `make onnx-table`
writes this page. [onnx.md](onnx.md) says how models are imported.

| Cases | Right | Right with constants | Refused by name | Wrong |
| --- | --- | --- | --- | --- |
| {total:,} | {totals} |

The node tests pass shapes, axes and pads as inputs, and systolab needs those at compile time. It refuses such a case as
it stands, and *right with constants* means that it is right once they are initializers, as they are in exported
models. A case that spells out an operator's definition counts towards that operator. Where such a graph is less precise
than its test expects, in ONNX's own evaluator too, that evaluator's result is the right one, with its
`Softmax` rounded once.

| Operator | Right | Right with constants | Refused | Wrong | What is refused |
| --- | --- | --- | --- | --- | --- |
"""


@dataclass(frozen=True)
class Case:
    name: str
    operator: str
    model: onnx.ModelProto
    inputs: list
    outputs: list
    rtol: float
    atol: float

    def with_constant_parameters(self):
        """The same case, with initializers for its small inputs after the first, or for all if all are small."""
        model = onnx.ModelProto.FromString(self.model.SerializeToString())
        inputs = []
        del model.graph.input[:]
        for position, (info, array) in enumerate(zip(self.model.graph.input, self.inputs, strict=True)):
            is_data = position == 0 and np.ndim(array) > 0 and self.operator not in ("ConstantOfShape",)
            if is_data or np.ndim(array) > 1 or not isinstance(array, np.ndarray):
                model.graph.input.append(info)
                inputs.append(array)
            else:
                model.graph.initializer.append(numpy_helper.from_array(array, info.name))
        return replace(self, model=model, inputs=inputs)


def all_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tests = collect_testcases(None)
    operators = {test.name: test.model.graph.node[-1].op_type for test in tests}

    def case(test):
        inputs, outputs = ([as_array(value) for value in values] for values in test.data_sets[0])
        operator = operators.get(test.name.partition("_expanded")[0], operators[test.name])
        return Case(test.name, operator, test.model, inputs, outputs, test.rtol, test.atol)

    return sorted(map(case, tests), key=lambda case: (case.operator, case.name))


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def judge(cases, folder):
    """Each case's verdict, and a remark."""
    path, verdicts, runnable = Path(folder, "case.onnx"), {}, defaultdict(list)
    for case in cases:
        verdict, complaint = RIGHT, refusal(case, path)
        if complaint and "run time" in complaint:
            case = case.with_constant_parameters()
            verdict, complaint = WITH_CONSTANTS, refusal(case, path)
        if complaint is None:
            verdicts[case.name] = verdict, ""
            runnable[str(case.model.opset_import)].append(case)
        else:
            verdicts[case.name] = failure(case, complaint)
    for group in runnable.values():
        for start in range(0, len(group), CASES_IN_A_PROGRAM):
            verdicts |= run_together(group[start : start + CASES_IN_A_PROGRAM], path)
    return verdicts


def failure(case, complaint):
    is_named = re.search(r"not supported:\n  \w.*: nodes? '|its input '.*' takes .*, which is not supported", complaint)
    return REFUSED if is_named else WRONG, complaint


def refusal(case, path):
    onnx.save(case.model, path)
    shapes = {i.name: a.shape for i, a in zip(case.model.graph.input, case.inputs, strict=True) if hasattr(a, "shape")}
    try:
        read_graph(path, Request(input_shapes=shapes))
    except systolab.InputError as error:
        return str(error).removeprefix(f"{path}: ")
    return None


def run_together(cases, path):
    """The verdict on each case that is not right, from one program that holds them all."""
    graphs = [prefixed(case.model.graph, f"{case.name}/") for case in cases]
    parts = {part: [item for graph in graphs for item in getattr(graph, part)] for part in ("node", "input", "output")}
    constants = [tensor for graph in graphs for tensor in graph.initializer]
    graph = helper.make_graph(parts["node"], "cases", parts["input"], parts["output"], constants)
    onnx.save(helper.make_model(graph, opset_imports=cases[0].model.opset_import), path)
    arrays = [array for case in cases for array in case.inputs]
    inputs = {info.name: array for info, array in zip(parts["input"], arrays, strict=True)}
    try:
        outputs = systolab.compile(path, backend="cpu", example_inputs=inputs).run(inputs).outputs
    except systolab.SystolabError as error:
        if len(cases) == 1:
            return {cases[0].name: failure(cases[0], str(error))}
        named = [case for case in cases if f"'{case.name}/" in str(error)]
        suspects = named if 0 < len(named) < len(cases) else cases[: len(cases) // 2]
        others = [case for case in cases if all(case is not suspect for suspect in suspects)]
        return run_together(suspects, path) | run_together(others, path)
    return {
        case.name: (WRONG, fault)
        for case, graph in zip(cases, graphs, strict=True)
        for info, expected in zip(graph.output, case.outputs, strict=True)
        if (fault := difference(outputs[info.name], expected, case)) and not is_as_written(case, graph, outputs)
    }


def prefixed(graph, prefix):
    """Without the map, a branch would go on using the old names of the initializers around it."""
    return compose.add_prefix_graph(graph, prefix, name_map={t.name: prefix + t.name for t in graph.initializer})


class Softmax(OpRun):
    """Rounds once, as ONNX Runtime's does. The evaluator's own rounds `float16` after each step."""

    def _run(self, x, axis=-1):
        terms = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True).astype(np.float64))
        return ((terms / terms.sum(axis, keepdims=True)).astype(x.dtype),)


def is_as_written(case, graph, outputs):
    """Whether a case that spells out a definition gives what ONNX's own evaluator does for that graph."""
    if "_expanded" not in case.name:
        return False
    feeds = {info.name: array for info, array in zip(case.model.graph.input, case.inputs, strict=True)}
    pairs = zip(graph.output, ReferenceEvaluator(case.model, new_ops=[Softmax]).run(None, feeds), strict=True)
    return not any(difference(outputs[info.name], expected, case) for info, expected in pairs)


def difference(got, expected, case):
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"got {got.dtype}{list(got.shape)}, expected {expected.dtype}{list(expected.shape)}"
    if got.dtype.kind in "iub":
        right = got == expected
    else:
        # ONNX's own runner allows bfloat16 two units in its last place.
        rtol = max(case.rtol, 2**-6) if got.dtype.name == "bfloat16" else case.rtol
        right = np.isclose(got.astype(np.float64), expected.astype(np.float64), rtol, case.atol, equal_nan=True)
    return None if right.all() else f"got {got[~right][:3]}, expected {expected[~right][:3]}"


def table(cases, verdicts):
    def cells(counts):
        return " | ".join(f"{counts[verdict]:,}" for verdict in (RIGHT, WITH_CONSTANTS, REFUSED, WRONG))

    counts, remarks = defaultdict(Counter), defaultdict(dict)
    for case in cases:
        verdict, remark = verdicts[case.name]
        counts[case.operator][verdict] += 1
        if verdict == REFUSED and "_expanded" not in case.name:
            for condition in re.findall(r"^  [\w.]+,? ?(.*?): nodes? '", remark, re.MULTILINE):
                remarks[case.operator][re.sub(r"\b(float[468]\w+|u?int[24])\b", "narrower types", condition)] = None
    totals = sum(counts.values(), Counter())
    rows = []
    for operator, count in counts.items():
        what = "all" if count.keys() == {REFUSED} else "; ".join(filter(None, remarks[operator]))
        rows.append(f"| {operator} | {cells(count)} | {what} |\n")
    return HEADER.format(version=onnx.__version__, total=len(cases), totals=cells(totals)) + "".join(rows)


def names_by_heading(cases):
    """The names of each operator's tests, under the start of its line in the file of verdicts."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.operator].append(case.name)
    return {f"{op} {zlib.crc32(' '.join(names).encode()):08x}": names for op, names in groups.items()}


def pinned_verdicts(cases):
    """The recorded verdicts on `all_cases()`, but for operators whose tests differ in the installed `onnx`."""
    lines = dict(line.rsplit(" ", 1) for line in PINS.read_text().splitlines() if not line.startswith("#"))
    verdicts = {letter: verdict for verdict, letter in LETTERS.items()}
    return {
        name: verdicts[letter]
        for heading, names in names_by_heading(cases).items()
        if heading in lines
        for name, letter in zip(names, lines[heading], strict=True)
    }


def pins(cases, verdicts):
    lines = (
        f"{heading} {''.join(LETTERS[verdicts[name][0]] for name in names)}\n"
        for heading, names in names_by_heading(cases).items()
    )
    return PINS_HEADER.format(version=onnx.__version__) + "".join(lines)


def main():
    parser = argparse.ArgumentParser(description="Run ONNX's node tests.")
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="by default, all")
    parser.add_argument("--table", type=Path, metavar="FILE", help="write the table here instead of printing it")
    parser.add_argument("--pin", action="store_true", help=f"record the verdicts in {PINS.name}, for the tests")
    arguments = parser.parse_args()
    if arguments.pin and arguments.operators:
        parser.error("--pin needs all operators")
    cases = [case for case in all_cases() if case.operator in arguments.operators or not arguments.operators]
    with tempfile.TemporaryDirectory() as folder:
        verdicts = judge(cases, folder)
    if arguments.pin:
        PINS.write_text(pins(cases, verdicts))
    text = table(cases, verdicts)
    if arguments.table:
        arguments.table.write_text(text)
    else:
        print(text)
    wrong = {name: remark for name, (verdict, remark) in verdicts.items() if verdict == WRONG}
    for name, remark in wrong.items():
        print(f"{name}: {remark[:300]}", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
