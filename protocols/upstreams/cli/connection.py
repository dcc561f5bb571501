"""The connection to an upstream whose tools are shell commands."""

import asyncio
import shutil
import signal
from collections.abc import Mapping
from typing import Any

from fanlight.capabilities import InvalidInput

from ..config.entries import Entry
from ..config.templates import CliTemplate
from ..connection import ToolResult, UpstreamCall, as_data, as_text
from ..failures import Oversized, Rejected, innermost
from ..processes import Child, environment, spawn
from . import shell

_CHUNK = _STDERR_BYTES = 64 * 1024


class CliConnection:
    """Runs an upstream's commands, within a limit on their output."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    async def call(self, call: UpstreamCall) -> ToolResult:
        # An API applies its own defaults. A command has nobody but us to do it.
        properties = call.tool.inputs.get("properties", {})
        arguments = {name: schema.get("default") for name, schema in properties.items()}
        limit = self._entry.policy.max_bytes
        output = await self.run(call.tool.target, arguments | call.arguments, limit)
        return ToolResult(as_data(output.decode(errors="replace").rstrip("\r\n")))

    async def run(self, template: CliTemplate, arguments: Mapping[str, Any], limit: int) -> bytes:
        """Return what a command printed: its standard output, or else its standard error."""
        env = environment(template.env_vars, template.inherit_env_vars) | _values(
            template, arguments
        )
        command = [shutil.which("bash") or "/bin/sh", "-c", shell.script_of(template.commands)]
        async with spawn(command, env, self._entry.path(template.working_dir)) as child:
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
