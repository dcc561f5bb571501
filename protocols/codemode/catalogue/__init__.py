"""How the tools look to a model and to its programs: names, signatures and search."""
