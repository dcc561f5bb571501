"""MCP servers as upstreams, over stdio, Streamable HTTP and SSE."""
