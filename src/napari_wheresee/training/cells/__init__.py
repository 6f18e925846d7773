"""Training the cell finder."""
