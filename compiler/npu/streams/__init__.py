"""Turns a function's layers into a stream of commands that is recorded at compile time.

`accesses` and `events` find what the host and the npu do with each buffer, and when. `homes` decides where each
buffer lies, and `arena` lays out those that the function owns. `rewriting` changes the IR to match, with the
help of `globals`, and `recorder` runs the driver.
"""
