"""The HTTP server of `fanlight serve`: its connections, its process, and several such workers."""
