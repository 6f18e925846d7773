"""Pixels become measurements: glass, stains, tissue, and whether a tile can be judged."""
