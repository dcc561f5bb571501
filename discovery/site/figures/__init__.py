"""Formulas and diagrams, drawn on the server."""
