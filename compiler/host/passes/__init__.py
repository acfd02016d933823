"""Passes for the work that stays on the host."""
