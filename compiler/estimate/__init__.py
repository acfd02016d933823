"""Predicts a run without generating code.

`interpreter` walks a placed program in the order in which it would run, knowing shapes and integers but no data.
It hands each accelerator's operations to its `Predictor`, and prices the rest by `host_cost`.
"""
