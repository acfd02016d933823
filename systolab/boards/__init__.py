"""FPGA boards: their descriptions, their top levels, their boot ROM and their bitstreams. See docs/board.md."""
