"""The cost model: the cycles that a layer takes under a schedule."""
