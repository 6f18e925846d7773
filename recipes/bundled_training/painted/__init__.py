"""Training tiles of real tissue, with membranes of known strength painted around its nuclei."""
