"""Colours and outlines, the same on screen and in every export."""
