"""Another section of the block: shown beside the slide, and lending it its regions."""
