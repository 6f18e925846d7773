"""Many slides: scoring them, here or on a cluster, and the worklist of their reviews."""
