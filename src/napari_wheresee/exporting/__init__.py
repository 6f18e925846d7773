"""Writes a review for people and for other programs, with one module for each format."""
