"""The names of code mode's capabilities."""

EXECUTE = "execute"
SEARCH_TOOLS = "searchTools"
