"""A review as napari's layers, and the file that holds them. It needs no napari."""
