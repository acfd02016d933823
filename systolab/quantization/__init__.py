"""Turns a float ONNX model into a QDQ one whose layers the npu can fuse. docs/quantize.md describes the method.

The steps are `loading`, `folding`, `plan`, `calibration`, `writing` and `closeness`, in that order.
"""
