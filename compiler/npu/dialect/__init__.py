"""The npu's operations of the `standalone` dialect. Importing this package adds them."""

from systolab.compiler.npu.dialect import commands, layers, streams

__all__ = ["commands", "layers", "streams"]
