"""The full-text index, and the terms, passages and queries that it works with."""
