"""Scoring in the background, and entering its results in the review."""
