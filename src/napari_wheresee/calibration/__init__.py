"""Fitting a profile to a laboratory's own slides, validating it, and following its controls."""
