"""The revisions of MCP that are served. Unlike `revisions`, this does not load the SDK."""

# Newest first.
MCP_VERSIONS = ("2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
