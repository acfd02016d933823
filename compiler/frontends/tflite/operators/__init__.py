"""The operators that can be imported, by their names in TFLite's schema. docs/tflite.md lists the same ones."""

from collections.abc import Mapping

from systolab.compiler.frontends.tflite.call import Translation
from systolab.compiler.frontends.tflite.operators import (
    activations,
    arithmetic,
    conversions,
    layers,
    movement,
    pools,
    resizing,
)

OPERATORS: Mapping[str, Translation] = {
    name: translation
    for module in (activations, arithmetic, conversions, layers, movement, pools, resizing)
    for name, translation in module.OPERATORS.items()
}
