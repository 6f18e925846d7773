"""The part of the dock that stays in view above the pages."""
