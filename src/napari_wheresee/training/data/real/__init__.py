"""Training tiles cut from scored images."""
