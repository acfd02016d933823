"""The one description of the npu's instruction set.

`machine` has the engines, memories, counters and error codes. `calls` has the driver's functions, `steps` the steps of
the output stage, and `encoding` the commands as they lie in the queues. The compiler uses these classes as they are.
`make generate` turns them into the RTL's package, the driver's headers and the manual's tables, docstrings included.

What a command computes is not described here. The RTL, the C model and the host's lowering each implement that
independently, so that they can check one another.
"""
