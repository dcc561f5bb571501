"""A shop: its contracts, its gateway and a client."""
