"""The tiles of a slide, and the one loop over them."""
