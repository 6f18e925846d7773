"""From pixels to a result: tiles are measured, and what was measured is decided."""
