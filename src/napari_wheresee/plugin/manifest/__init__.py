"""The readers, writers and samples that napari.yaml names."""
