"""The docs as MCP resources, prompts and completions."""
