"""A block with a register port or managers, and any block on the chip: what joins it to a host and main memory."""
