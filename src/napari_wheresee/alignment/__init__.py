"""Maps points between two sections of one block."""
