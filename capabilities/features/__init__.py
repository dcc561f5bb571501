"""What a feature declares, for the edge, discovery and the command line to read."""
