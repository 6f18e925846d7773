"""The tabs of the dock, one folder each."""
