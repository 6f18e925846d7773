"""A folder of slides as a study: its readers, their agreement, and its table."""
