"""The caption of a tile whose cells were counted: of all its tumour, checked by the count."""
