"""The limiter and store ports, in memory and on Redis."""
