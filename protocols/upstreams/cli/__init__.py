"""Commands as upstream tools."""
