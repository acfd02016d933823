"""The compiler for `npu`, which docs/npu-compiler.md describes.

A `layer.Layer` says what is computed. `lowering` finds layers in the IR, and `search` chooses a schedule for each.
`scheduling` has the loop nest that issues a layer's commands. The nest is written once and runs on two machines:
`cost.timeline` times it, and `lowering.emitter` turns it into IR. `systolab.isa` defines the commands themselves.
"""
