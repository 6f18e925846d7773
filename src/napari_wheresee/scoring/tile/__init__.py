"""Reading one tile with both readers."""
