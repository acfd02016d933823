"""Each planted breach of a stream's rules is named, and a block's cost model is held against its RTL."""

from pathlib import Path

import numpy as np
import pytest

import systolab
from systolab.api import blocks
from systolab.errors import SystolabError
from tests.programs import integers

SINNER = Path(__file__).with_name("sinner")
COPY = """
func.func @copy(%data: tensor<30xi8>, %fault: index) -> tensor<30xi8> {
  %copy = "sinner.copy"(%data, %fault) : (tensor<30xi8>, index) -> tensor<30xi8>
  return %copy : tensor<30xi8>
}
"""
BREACHES = {
    1: ("m_tvalid", "valid must not wait for ready, and it waited for m_tready"),
    2: ("m_tvalid", "valid must not wait for ready"),
    3: ("m_tvalid", "valid must stay high"),
    4: ("m_tdata", "an offered beat must hold"),
    5: ("m_tlast", "last must be high on a call's last beat"),
    6: ("m_tlast", "last must be high on a call's last beat, and on no other"),
    7: ("m_tlast", "an offered beat must hold"),
    8: ("m_tkeep", "keep must mark every byte before the last beat"),
    9: ("m_tkeep", "keep must mark the lowest bytes"),
    10: ("m_tkeep", "an offered beat must hold"),
}


@pytest.mark.parametrize("backend", ["verilator", pytest.param("cocotb", marks=pytest.mark.slow)])
def test_each_breach_is_named_and_a_plain_run_goes_on_as_before(backend, rng, monkeypatch):
    program, data = systolab.compile(COPY, plugins=[SINNER], backend=backend), integers(rng, 30)
    np.testing.assert_array_equal(program(data, 1), data)
    monkeypatch.setenv("SYSTOLAB_SINNER_PAUSES", str(rng.integers(1, 1000)))
    np.testing.assert_array_equal(program(data, 0), data)
    for fault, (signal, rule) in BREACHES.items():
        with pytest.raises(SystolabError, match=rf"{signal} breaks a rule in cycle \d+: {rule}"):
            program(data, fault)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 + -(-count", "3 + -(-count", r"cost model gives"),
        ('{"gain_scale"', '{"gain_scal"', "has no entry for gain_scale"),
        ("factor, y: 1", "factor: 1", "takes 3 positional arguments"),
    ],
)
def test_a_wrong_cost_model_fails_the_blocks_test(starter, old, new, message):
    assert message in next(blocks.test_block(str(starter("block.py", old, new)))).failure


def test_a_block_without_a_cost_model_is_not_guessed_at():
    with pytest.raises(systolab.InputError, match="sinner has no cost model"):
        systolab.estimate(COPY, plugins=[SINNER])
