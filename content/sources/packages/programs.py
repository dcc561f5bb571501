"""Run pip or npm, which know the user's registries."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...progress import Progress
from .package import Unavailable

TIMEOUT_SECONDS = 300


def output_of(name: str, command: Sequence[str], folder: Path | None, progress: Progress) -> bytes:
    """Return what a program prints. Its errors are dropped, since they may hold a credential."""
    deadline, nothing = time.monotonic() + TIMEOUT_SECONDS, subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command, cwd=folder, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing
        )
    except OSError as error:
        raise Unavailable(f"{name} cannot be run ({error.strerror}). Is it installed?") from None
    with process:
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    return process.communicate(timeout=0.1)[0]
                progress.advance(0)
        finally:
            process.kill()
    raise Unavailable(f"{name} took over {TIMEOUT_SECONDS} seconds")
