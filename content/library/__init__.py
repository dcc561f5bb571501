"""Build snapshots of the docs, cache them, and replace them when the files change."""
