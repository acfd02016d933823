"""Frontends: each brings one kind of program to the same form of MLIR."""
