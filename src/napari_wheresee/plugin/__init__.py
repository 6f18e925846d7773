"""The only code that imports napari or Qt. It holds no scoring logic."""

PLUGIN_NAME = "napari-wheresee"
DOCK_NAME = "Score tiles"
