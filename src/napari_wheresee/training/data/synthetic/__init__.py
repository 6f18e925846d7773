"""Tiles whose truth is known: drawn cells, and real tissue re-stained or composited."""
