"""A pathologist's regions and decisions, and the file that keeps them."""
