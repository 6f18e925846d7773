"""The Table page: every scored tile in a row."""
