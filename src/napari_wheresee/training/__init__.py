"""Training and measuring the three kinds of network, and the data that they learn from."""
