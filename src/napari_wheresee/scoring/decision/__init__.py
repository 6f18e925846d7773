"""From what was measured to a score and its doubt. Nothing here reads a pixel."""
