"""The machine's results for a slide, a person's decisions on them, and their files."""
