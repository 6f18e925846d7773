"""Data sets, synthetic tiles and the training loops."""
