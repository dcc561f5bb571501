"""UTCP manuals: lists of tools, each of which is an HTTP request, a command or a text."""
