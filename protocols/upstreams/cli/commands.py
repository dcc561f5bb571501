"""Run a CLI template, within a limit on its output."""

import asyncio
import shutil
import signal
from collections.abc import Mapping
from typing import Any

from fanlight.capabilities import InvalidInput

from ..config.entries import Entry
from ..config.templates import CliTemplate
from ..failures import Oversized, Rejected, innermost
from ..processes import Child, environment, spawn
from ..tools import as_text
from . import shell

_CHUNK = _STDERR_BYTES = 64 * 1024


async def run(
    template: CliTemplate, arguments: Mapping[str, Any], entry: Entry, limit: int
) -> bytes:
    """What the command printed: its standard output, or its standard error if that is all."""
    env = environment(template.env_vars, template.inherit_env_vars) | _values(template, arguments)
    command = [shutil.which("bash") or "/bin/sh", "-c", shell.script_of(template.commands)]
    async with spawn(command, env, entry.path(template.working_dir)) as child:
        child.stdin.close()
        try:
            async with asyncio.TaskGroup() as tasks:
                stdout = tasks.create_task(_read_all(child.stdout, limit))
                stderr = tasks.create_task(_read_start(child.stderr))
                status = await _finish(child)
        except ExceptionGroup as group:
            raise innermost(group) from None
    if status:
        said = (stderr.result().strip() or stdout.result()).decode(errors="replace")
        raise Rejected(f"the command exited with status {status}. {said}", status)
    return stdout.result() or stderr.result()


def _values(template: CliTemplate, arguments: Mapping[str, Any]) -> dict[str, str]:
    is_strict = shell.parses_twice(template.commands)
    values, issues = {}, []
    for name in shell.arguments_of(template.commands):
        text = "" if arguments.get(name) is None else as_text(arguments[name])
        if "\0" in text:
            issues.append((name, "A command cannot take the character NUL"))
        elif is_strict and not shell.INERT.fullmatch(text):
            issues.append((name, "This command takes only letters, digits and _.,:/@%+=-"))
        values[shell.variable_of(name)] = text
    if issues:
        raise InvalidInput.of(issues)
    return values


async def _finish(child: Child) -> int:
    status = await child.wait()
    child.signal(signal.SIGKILL)  # What it left in the background would hold the pipes open.
    return status


async def _read_all(stream: asyncio.StreamReader, limit: int) -> bytes:
    data = bytearray()
    while chunk := await stream.read(_CHUNK):
        data += chunk
        if len(data) > limit:
            raise Oversized
    return bytes(data)


async def _read_start(stream: asyncio.StreamReader) -> bytes:
    data = b""
    while chunk := await stream.read(_CHUNK):
        data = (data + chunk)[:_STDERR_BYTES]
    return data
