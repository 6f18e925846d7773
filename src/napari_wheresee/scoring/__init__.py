"""Tile and slide results."""
