"""Callers' own tokens for upstreams: by token exchange, or by signing in once."""
