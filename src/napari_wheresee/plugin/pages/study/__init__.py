"""The Study page: readers, blind reads, their consensus, and the study's table."""
