"""Real tissue with known cells, which can be stained again in many ways."""
