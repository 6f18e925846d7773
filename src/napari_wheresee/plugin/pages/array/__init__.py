"""The Array page: a microarray's cores as pictures, to correct, review and sign off."""
