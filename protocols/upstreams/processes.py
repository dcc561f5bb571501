"""Child processes that get none of the gateway's secrets, and cannot outlive it."""

import asyncio
import errno
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fanlight.capabilities import InvalidInput

from .failures import Unreachable

_INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "TMPDIR"]
_INHERITED += ["LANG", "LC_ALL", "LC_CTYPE"]

# Leads the child's process group and holds a pipe from the gateway. However the gateway dies,
# the pipe closes, and the whole group goes with it.
_SENTINEL = ("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0")


def environment(own: Mapping[str, str], inherit: Iterable[str] | None = None) -> dict[str, str]:
    names = _INHERITED if inherit is None else inherit
    allowed = [name for name in names if not name.lstrip("_").startswith("FANLIGHT_")]
    return {name: os.environ[name] for name in allowed if name in os.environ} | dict(own)


@dataclass(frozen=True)
class Child:
    """A child process and its pipes."""

    stdin: asyncio.WriteTransport
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader
    _process: "subprocess.Popen[bytes]"
    _group: int

    async def wait(self) -> int:
        # Polled: asyncio's own wait also waits for every grandchild that holds a pipe.
        pause = 0.001
        while (status := self._process.poll()) is None:
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, 0.2)
        return status

    def signal(self, number: signal.Signals) -> None:
        """Signal the child and everything that it has started."""
        _signal(self._group, number)


@asynccontextmanager
async def spawn(command: Sequence[str], env: Mapping[str, str], cwd: Path) -> AsyncIterator[Child]:
    """Start a command. Leaving the block kills whatever is left of it."""
    members: list[subprocess.Popen[bytes]] = []
    async with AsyncExitStack() as stack:
        stack.push_async_callback(_end, members)
        try:
            _start(members, command, env, cwd)
        except (OSError, ValueError) as error:
            raise _explain(error, command[0], cwd) from None
        sentinel, process = members
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        loop = asyncio.get_running_loop()
        stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, process.stdin)
        stack.callback(_abandon, stdin)
        stdout, stderr = await _reader(process.stdout, stack), await _reader(process.stderr, stack)
        yield Child(stdin, stdout, stderr, process, sentinel.pid)


def _start(
    members: "list[subprocess.Popen[bytes]]",
    command: Sequence[str],
    env: Mapping[str, str],
    cwd: Path,
) -> None:
    # Not asyncio's subprocesses: under uvloop they cannot join a process group.
    piped: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    members.append(subprocess.Popen(_SENTINEL, **piped, env={}, process_group=0))
    group = members[0].pid
    members.append(subprocess.Popen(command, **piped, env=env, cwd=cwd, process_group=group))


async def _reader(pipe: IO[bytes], stack: AsyncExitStack) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), pipe
    )
    stack.callback(transport.close)
    return reader


def _abandon(stdin: asyncio.WriteTransport) -> None:
    if not stdin.is_closing():
        stdin.abort()


def _signal(group: int, number: signal.Signals) -> None:
    # The sentinel is not reaped before the end, so the group's id is still its own.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


async def _end(members: "list[subprocess.Popen[bytes]]") -> None:
    if not members:
        return
    _signal(members[0].pid, signal.SIGKILL)
    members[-1].kill()  # It may have left the group.
    await asyncio.shield(asyncio.to_thread(_reap, members))


def _reap(members: "list[subprocess.Popen[bytes]]") -> None:
    sentinel, *children = members
    for child in children:
        child.wait()
    sentinel.communicate()
    # A gateway that is a container's first process inherits the grandchildren.
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-sentinel.pid, 0)


def _explain(error: OSError | ValueError, program: str, cwd: Path) -> Exception:
    if isinstance(error, ValueError):
        return Unreachable("its command or environment holds a character that is not allowed")
    if error.errno == errno.E2BIG:
        return InvalidInput.of([("", "The arguments are too long for a command")])
    subject = f"`{Path(program).name}`" if cwd.is_dir() else "its working directory"
    return Unreachable(f"{subject} cannot be used ({error.strerror})")
