"""Slices, concatenations, pads, transposes and gathers of bytes, as addresses or as copies by the npu.

Every byte that a move reads gets a number in one `address_space`. A chain of moves is then run in NumPy on those
numbers (`tracing`), which gives a *table*: for each element of the result, the address that it comes from. `views`
gives a layer the strides that follow a table, `copies` makes layers that copy one, and `placing` chooses between them.
"""
