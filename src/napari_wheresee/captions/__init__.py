"""Captions from glimpses, after Tsuneki and Kanavati's attention decoder."""
