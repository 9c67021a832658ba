"""One package for each family of schemes."""
