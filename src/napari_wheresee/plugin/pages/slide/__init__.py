"""The Slide page: regions, the score of the slide, and signing off."""
