"""The sandbox's size and limits. The gateway's settings check the values."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class SandboxOptions:
    workers: int = 4
    """Programs that run at once. One caller may hold all but one."""
    queue: int = 64
    """Programs that may wait for a worker. One caller may hold half of the places."""
    code_bytes: int = 64 * 1024
    wall_seconds: float = 10.0
    cpu_seconds: float = 1.0
    memory_bytes: int = 64 * 1024 * 1024
    tool_calls: int = 100
    concurrent_calls: int = 8
    result_bytes: int = 1024 * 1024
    """Bounds the result as JSON, and each tool call's input."""
    log_bytes: int = 64 * 1024
    limit: str = "6/minute"
    total_limit: str = "300/minute"
    catalogue_tokens: int = 2000
    prewarm: bool = True
    """Start workers in the background, rather than for the first program."""
    cache_dir: Path | None = None
    """Where compiled WebAssembly is kept. None means the user's cache directory."""
