"""How far a model agrees with scored images, beside what trivial rules achieve."""
