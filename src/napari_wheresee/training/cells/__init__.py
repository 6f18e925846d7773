"""Training the cell finder: real tissue, stained again in many ways."""
