"""The sandbox's size and limits."""

from dataclasses import dataclass, fields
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

    def __post_init__(self) -> None:
        for field in fields(self):
            value, least = getattr(self, field.name), _LEAST.get(field.name)
            if least is not None and not value >= least:
                raise ValueError(f"The sandbox's {field.name} must be {least} or more: {value}.")


_LEAST = {
    "workers": 2,  # With one, a single caller would hold them all.
    "queue": 0,
    "code_bytes": 1,
    "wall_seconds": 0.01,
    "cpu_seconds": 0.01,
    "memory_bytes": 4 * 1024 * 1024,  # The engine needs half of this before a program starts.
    "tool_calls": 0,
    "concurrent_calls": 1,
    "result_bytes": 4,
    "log_bytes": 0,
    "catalogue_tokens": 500,  # The instructions take most of this.
}
