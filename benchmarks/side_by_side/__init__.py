"""Fanlight beside its peers, in alternating rounds on loopback. Run it with scripts/bench."""
