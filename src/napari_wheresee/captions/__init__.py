"""Captions after Tsuneki and Kanavati: of a tile's glimpses, and of any bag of patches."""
