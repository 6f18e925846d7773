"""The caption of a scored tile: written from its glimpses, then checked against them."""
