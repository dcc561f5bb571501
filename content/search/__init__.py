"""Lexical and semantic search over a snapshot's pages."""
