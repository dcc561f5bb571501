"""Run one generated command: the output on standard output, a failure on standard error."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import yaml

from fanlight.capabilities import ApprovalDenied, ApprovalRequired, Failure, UnknownCapability

from .parsing import Invocation, parse
from .targets import Target


async def run(target: Target, name: str, words: Sequence[str]) -> int:
    """Return the exit status."""
    try:
        commands = await target.commands()
        if name not in commands:
            raise UnknownCapability.among(name, commands)
        invocation = parse(name, commands[name], words)
        output = await _call(target, name, invocation)
    except Failure as failure:
        print(json.dumps(failure.to_json(), ensure_ascii=False), file=sys.stderr)
        return 1
    print(json.dumps(output, ensure_ascii=False) if invocation.as_json else _readable(output))
    return 0


async def list_commands(target: Target) -> str:
    commands = await target.commands()
    width = max(map(len, commands), default=0)
    summaries = {name: command.description.partition("\n")[0] for name, command in commands.items()}
    return "\n".join(f"  {name:{width}}  {summary}" for name, summary in summaries.items())


async def _call(target: Target, name: str, invocation: Invocation) -> Any:
    try:
        return await target.call(name, invocation.arguments, None)
    except ApprovalRequired as required:
        if not invocation.confirmed:
            _ask(required.prompt)
        return await target.call(name, invocation.arguments, required.approval_token)


def _ask(prompt: str) -> None:
    if not sys.stdin.isatty():
        raise ApprovalDenied(f"{prompt} There is no terminal to ask on; pass --yes to confirm.")
    print(f"{prompt} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise ApprovalDenied("You declined, so the call did not run.")


class _Dumper(yaml.SafeDumper):
    """Prints text of several lines as a block, the way that it reads."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def _readable(output: Any) -> str:
    if isinstance(output, str):
        return output
    if not isinstance(output, dict | list):
        return json.dumps(output)
    return yaml.dump(
        output, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100
    ).rstrip()
