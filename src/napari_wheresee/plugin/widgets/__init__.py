"""Widgets that only show things. Other modules decide what they do."""
