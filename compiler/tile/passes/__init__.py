"""Passes of the `tile` accelerator."""
