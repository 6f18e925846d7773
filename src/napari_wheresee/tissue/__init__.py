"""Measuring pixels: glass, stains, tissue, and whether a tile can be judged."""
