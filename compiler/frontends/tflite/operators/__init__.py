"""The operators that can be imported, by their names in TFLite's schema. docs/tflite.md lists the same ones."""

from collections.abc import Mapping

from systolab.compiler.frontends.tflite.call import Translation
from systolab.compiler.frontends.tflite.operators import arithmetic, conversions, layers, movement, pools

OPERATORS: Mapping[str, Translation] = {
    name: translation
    for module in (arithmetic, conversions, layers, movement, pools)
    for name, translation in module.OPERATORS.items()
}
