"""The Tile page: one tile with its evidence, and decisions on it."""
