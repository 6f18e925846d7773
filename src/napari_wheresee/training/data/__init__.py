"""Labels, and the tiles that are cut, drawn or painted for training."""
