"""The built-in capabilities over the docs."""
