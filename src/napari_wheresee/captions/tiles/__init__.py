"""A tile's caption: a few phrases from one decoder, each checked against what was measured."""
