"""Reads the regions and cores that other programs have drawn."""
