"""Training the captioners: of a tile's glimpses, of its counted cells, and of bags of patches."""
