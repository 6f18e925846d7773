"""The decoder of tile captions, and its training on painted tiles."""
