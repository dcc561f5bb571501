"""The HTTP edge: everything that happens to a request before and after a protocol sees it."""
