"""The one seed from which all random tests draw."""

import os

import numpy as np

SEED = int(os.environ.get("SYSTOLAB_TEST_SEED", "1"))


def generator(key):
    """A generator that depends only on `SYSTOLAB_TEST_SEED` and on the integer `key`."""
    return np.random.default_rng([SEED, key])
