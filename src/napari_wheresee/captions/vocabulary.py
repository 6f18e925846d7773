"""What every caption decoder's tokens share."""

# One token starts a caption, ends it and pads it.
BOUNDARY = 0
