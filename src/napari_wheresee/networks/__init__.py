"""Trained networks, run from their weights alone. Importing torch would take a second."""
