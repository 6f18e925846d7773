"""Reviews on disk: their formats, where they lie, and saving them safely."""
