"""How a gateway introduces itself, on every protocol and in every card."""

from dataclasses import dataclass

from .rates import Rate

# Newest first.
MCP_VERSIONS = ("2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    name: str
    description: str
    version: str
    public_url: str | None = None
    """The configured address. Without one, a context's `base_url` echoes the caller's Host."""
    accepts_keys: bool = False
    private: bool = False
    code_mode_only: bool = False
    request_limit: Rate | None = None
    """None when rate limits are off."""
    max_body_bytes: int = 1024 * 1024
    max_batch: int = 20
