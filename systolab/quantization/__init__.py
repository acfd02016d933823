"""Turns a float ONNX model into a QDQ one whose layers the npu can fuse. docs/quantize.md describes the method.

`pipeline` holds the steps in their order.
"""
