"""The tools that correct the count: single cells, the brush and the cut-offs."""
