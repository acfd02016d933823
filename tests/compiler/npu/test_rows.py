"""Softmax, norms and wide sums: within a step of SciPy and NumPy, and with the same bits on the host and the npu."""

import math
from dataclasses import dataclass, field

import numpy as np
import pytest
import scipy.special

import systolab
from systolab.compiler.context import mlir_context
from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.dialect.quantized import Addend, Clamp
from systolab.compiler.dialect.row_numbers import MASK_RANGE, Imprecise, norm_numbers, residual_numbers, softmax_numbers
from systolab.compiler.dialect.rows import Norm, Rows, Softmax, WideSum
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.constants import tensor_constant, type_of
from systolab.compiler.ir.indexing import access
from tests.programs import integers

SIGNED = Clamp(-3, -128, 127)
PROBABILITY = Clamp(-128, -128, 127)
SMALLEST = {"dim": 2, "scratchpad_kib": 4, "accumulator_kib": 1, "bus_bits": 32}


@dataclass
class Program:
    """Operations at the current insertion point, with their inputs and what each result should be."""

    rng: np.random.Generator
    block: ir.Block
    inputs: list = field(default_factory=list)
    results: list = field(default_factory=list)
    expected: list = field(default_factory=list)

    def input(self, array):
        self.inputs.append(array)
        return self.block.add_argument(build.tensor_type(array.shape, type_of(array.dtype)), ir.Location.unknown())

    def returns(self, value, steps=None, clamp=SIGNED):
        self.results.append(value)
        self.expected.append(None if steps is None else np.clip(steps + clamp.zero_point, clamp.low, clamp.high))

    def bytes(self, shape):
        """Rows and their values. The first row is constant, and the second nearly."""
        array, unsigned = integers(self.rng, shape), bool(self.rng.integers(2))
        flat = array.reshape(-1, shape[-1])
        flat[:2], flat[1:2, -1] = flat[0, 0], flat[0, 0] ^ 1
        zero_point = int(self.rng.integers(100))
        values = array.view(np.uint8 if unsigned else np.int8).astype(float) - zero_point
        return Rows(self.input(array), unsigned, zero_point), values

    def sums(self, shape, depth=24):
        """Those of a matmul that has each leading axis as a batch."""
        a, b = integers(self.rng, (*shape[:-1], depth)), integers(self.rng, (*shape[:-2], depth, shape[-1]))
        *batch, row, column, summed = range(len(shape) + 1)
        sides = (
            Factor(self.input(a), access([*batch, row, summed])),
            Factor(self.input(b), access([*batch, summed, column])),
        )
        sums = Contraction(*sides, build.filled(shape, build.integer(32)), access(range(len(shape)))).emit()
        return Rows(sums), a.astype(float) @ b.astype(float)

    def wide(self, shape):
        array = self.rng.integers(-40000, 40000, shape, np.int32)
        return Rows(self.input(array)), array.astype(float)


def softmax(p, source, shape, mask_shape=None):
    rows, values = source(p, shape)
    unit = (2e-4 if rows.is_wide else 0.05) * p.rng.uniform(0.2, 2)
    numbers = softmax_numbers(
        shape[-1], unit, 1 / 255, reach=2**20 if rows.is_wide else 255, is_masked=bool(mask_shape)
    )
    mask, addend = None, 0
    if mask_shape:
        addend = np.where(p.rng.random(mask_shape) < 0.3, -np.inf, p.rng.normal(size=mask_shape))
        addend[..., 0] = 0
        mask = p.input(np.rint(np.clip(addend / numbers.mask_unit, *MASK_RANGE)).astype(np.int32))
    expected = scipy.special.softmax(values * unit + addend, axis=-1) * 255
    p.returns(numbers.on(rows, PROBABILITY, mask).emit(), expected, PROBABILITY)


def norm(p, source, shape, centered=True):
    rows, values = source(p, shape)
    unit, length = 0.02, shape[-1]
    if rows.is_wide:
        scales, residual = p.rng.uniform(0.05, 0.1, length).astype(np.float32), integers(p.rng, shape)
        factor, shift = residual_numbers(70.3)
        addend = Addend(p.input(residual), False, 5, factor)
        rows = Rows(WideSum(rows, tensor_constant(scales), addend, shift).emit())
        unit, values = 1e-4, values * scales + (residual - 5.0) * 70.3
    gains, biases = p.rng.normal(25, 10, length), p.rng.normal(0, 20, length)
    numbers = norm_numbers(unit, gains, biases, 1e-5, centered=centered, is_wide=rows.is_wide)
    x = (values - centered * values.mean(-1, keepdims=True)) * unit
    p.returns(numbers.on(rows, SIGNED).emit(), x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gains + biases)


def any_numbers(p):
    """Values and attributes from all over their ranges, for which only the bits are compared."""

    def number(bits):
        return int(p.rng.integers(2**bits) >> p.rng.integers(bits))

    def words(shape):
        return p.input(
            p.rng.integers(-(2**31), 2**31, shape, np.int32) >> p.rng.integers(0, 32, (*shape[:-1], 1), np.int32)
        )

    shape = 40, int(p.rng.integers(1, 70))
    scale = float(np.float32(2 ** p.rng.uniform(-20, 4)))
    p.returns(Softmax(Rows(words(shape)), scale, int(p.rng.integers(90000, 140000)), SIGNED).emit())
    for centered in (False, True):
        weights, shift = words(shape[-1:]), int(p.rng.integers(12, 32))
        p.returns(Norm(Rows(words(shape)), weights, centered, number(32), number(16), shift, SIGNED).emit())
    residual = Addend(p.input(integers(p.rng, shape)), True, number(8), number(16))
    p.returns(WideSum(Rows(words(shape)), tensor_constant(np.float32(scale)), residual, number(4)).emit())
    p.returns(WideSum(Rows(p.input(integers(p.rng, shape)), shift=9), tensor_constant(np.float32(scale))).emit())


def written(rng, fill):
    with mlir_context():
        module = ir.Module.create()
        function = func.FuncOp("main", ([], []), ip=ir.InsertionPoint(module.body))
        p = Program(rng, function.add_entry_block())
        with ir.InsertionPoint(p.block):
            fill(p)
            func.ReturnOp(p.results)
        kinds = [[value.type for value in values] for values in (p.block.arguments, p.results)]
        function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(*kinds))
        return str(module), p.inputs, p.expected


def run(rng, fill, backend="model", **settings):
    source, inputs, expected = written(rng, fill)
    result = systolab.compile(source, "npu", backend=backend, settings=settings).run(inputs, check=True)
    for number, steps in enumerate(expected):
        if steps is not None:
            np.testing.assert_allclose(result.outputs[f"out{number}"], steps, atol=1.25, err_msg=f"out{number}")
    return result.report


def every_form(p):
    length = int(p.rng.integers(2, 90))
    softmax(p, Program.bytes, (3, 25, length), (3, 1, length))
    softmax(p, Program.sums, (2, 3, 35, length), (1, 1, 35, length))
    softmax(p, Program.bytes, (1,))
    softmax(p, Program.bytes, (3, 4500))
    norm(p, Program.bytes, (2, 4200))
    norm(p, Program.bytes, (45, length), centered=False)
    norm(p, Program.sums, (45, length + 20))


@pytest.mark.parametrize(
    "settings",
    [{}, *(pytest.param(settings, marks=pytest.mark.slow) for settings in (SMALLEST, {"dim": 32}, {"dim": 4}))],
    ids=str,
)
def test_every_form_stays_on_the_npu(settings, rng):
    report = run(rng, every_form, **settings)
    assert {op.placement for op in report.ops} == {"accelerator"}


def test_the_host_gives_the_npus_bits_for_any_numbers(rng):
    assert {op.placement for op in run(rng, any_numbers).ops} == {"accelerator"}


def attention(p):
    softmax(p, Program.sums, (4, 64, 64), (1, 1, 64))


def test_a_softmax_and_a_wide_sum_are_part_of_their_matmuls(rng):
    source, _, _ = written(rng, lambda p: (attention(p), norm(p, Program.sums, (40, 48))))
    ops = systolab.estimate(source, "npu").model_dump()["ops"]
    assert [op["name"] for op in ops if "fused_into" in op] == ["standalone.softmax", "standalone.wide_sum"]


def test_without_the_row_unit_the_host_says_why(rng):
    source, _, _ = written(rng, attention)
    ops = systolab.estimate(source, "npu", settings={"row_unit": False}).ops
    assert [op.reason for op in ops if op.name == "standalone.softmax"] == [
        "this npu has no row unit (`row_unit = false`)"
    ]


def test_the_host_adds_a_mask_to_i32_values_from_memory(rng):
    report = run(rng, lambda p: softmax(p, Program.wide, (5, 30), (1, 30)))
    assert [op.name for op in report.ops if op.placement == "host"] == ["shift and mask"]


WORKLOADS = {
    "attention": attention,
    "causal": lambda p: softmax(p, Program.sums, (3, 100, 100), (1, 100, 100)),
    "softmax": lambda p: softmax(p, Program.bytes, (300, 197)),
    "long softmax": lambda p: softmax(p, Program.bytes, (3, 5000)),
    "layer norm": lambda p: norm(p, Program.bytes, (197, 192)),
    "rms norm": lambda p: norm(p, Program.bytes, (64, 1000), centered=False),
    "wide norm": lambda p: norm(p, Program.sums, (128, 384)),
}


@pytest.mark.parametrize(
    "name", [name if name == "layer norm" else pytest.param(name, marks=pytest.mark.slow) for name in WORKLOADS]
)
def test_the_cost_model_follows_the_rtl(name, rng):
    source, _, _ = written(rng, WORKLOADS[name])
    measured = run(rng, WORKLOADS[name], "verilator")
    assert systolab.estimate(source, "npu").predicted_cycles == pytest.approx(measured.cycles, rel=0.02)


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        (lambda: softmax_numbers(2**21 + 1, 0.1, 0.01), "rows have more than"),
        (lambda: softmax_numbers(8, 0.1, 1e-12), "scale of its result"),
        (lambda: softmax_numbers(8, 1e-4, 0.01, reach=2**30), "could overflow"),
        (lambda: softmax_numbers(8, 1e-9, 0.01, is_masked=True), "mask does not fit"),
        (lambda: norm_numbers(1e-9, np.ones(8), np.ones(8), 1e-5, centered=True), "epsilon"),
        (lambda: norm_numbers(0.1, np.full(8, math.inf), np.ones(8), 1e-5, centered=True), "gains or biases"),
    ],
)
def test_numbers_that_are_out_of_reach_are_refused(numbers, cause):
    with pytest.raises(Imprecise, match=cause):
        numbers()
