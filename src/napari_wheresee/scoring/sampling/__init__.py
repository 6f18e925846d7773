"""The order in which tiles are read, and when a sample of them is enough."""
