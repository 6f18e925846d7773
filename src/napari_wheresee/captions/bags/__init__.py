"""Tsuneki and Kanavati's system: a caption for any number of patches."""
