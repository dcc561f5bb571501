"""The settings of MCP."""

from ..codemode.settings import CodeModeSettings


class McpSettings(CodeModeSettings):
    """What MCP lists."""

    code_mode_only: bool = False
    """Make MCP list only searchTools and execute."""
