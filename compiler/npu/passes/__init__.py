"""Passes of the `npu` accelerator."""
