"""One slide's report."""
