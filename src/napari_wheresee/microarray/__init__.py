"""Tissue microarrays: finding their cores, naming them, and the laboratory's map of cases."""
