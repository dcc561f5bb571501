"""Calls that outlive their request, kept where every replica finds them."""
