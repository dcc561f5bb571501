"""Build each source into files of its own, keep them up to date, and open them."""
