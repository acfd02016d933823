"""Chooses each layer's schedule, with the help of the cost model."""
