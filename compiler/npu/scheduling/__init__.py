"""How a layer is cut into tiles, and the loops that issue each tile's commands."""
