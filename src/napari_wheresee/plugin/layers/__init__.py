"""The napari layers of a slide and of what lies on it."""
