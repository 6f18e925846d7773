"""Boxes and outlines on a slide."""
