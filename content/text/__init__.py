"""Work with plain text: decode it, tell its language, and cut it into terms."""
