"""The upstreams file: its forms, variables and secrets."""
