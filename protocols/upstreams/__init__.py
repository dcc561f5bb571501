"""Upstreams: the tools of other APIs, MCP servers and commands, as capabilities."""
