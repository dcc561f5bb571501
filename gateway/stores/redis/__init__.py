"""The limiter and the store on Redis: alone, as a cluster or behind Sentinel."""
