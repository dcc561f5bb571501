"""Run one generated command, and put its output or its failure into words."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from yaml.emitter import ScalarAnalysis

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalRequired,
    Failure,
    InputRequired,
    UnknownCapability,
)
from fanlight.capabilities.calls.questions import NO
from fanlight.capabilities.calls.shown import question_text
from fanlight.capabilities.schemas import Number, encode_json

from .bar import progress_bar
from .forms import fill_in
from .parsing import Invocation, parse
from .targets import Target


class Outcome(NamedTuple):
    status: int
    text: str
    """For standard output when the status is 0, and otherwise for standard error."""


async def run(
    target: Target, name: str, words: Sequence[str], preset: Mapping[str, Any] | None = None
) -> Outcome:
    """Run a capability as a command. `preset` holds arguments that need no parsing."""
    try:
        if (command := await target.command(name)) is None:
            raise UnknownCapability.among(name, await target.summaries())
        invocation = parse(name, command, words, preset or {})
        output = await _call(target, name, invocation)
    except Failure as failure:
        return Outcome(1, encode_json(failure.to_json()).decode())
    return Outcome(0, encode_json(output).decode() if invocation.as_json else _readable(output))


async def list_commands(target: Target) -> str:
    summaries = await target.summaries()
    width = max(map(len, summaries), default=0)
    return "\n".join(f"  {name:{width}}  {summary}" for name, summary in summaries.items())


async def _call(target: Target, name: str, invocation: Invocation) -> Any:
    token, arguments = None, invocation.arguments
    while True:  # A program may ask more than once.
        try:
            with progress_bar() as show:
                return await target.call(name, arguments, token, show)
        except ApprovalRequired as required:
            question = question_text(required.prompt, required.input, seen=invocation.arguments)
            is_yes = invocation.confirmed or _ask(question)
            token = ("" if is_yes else NO) + required.approval_token
            arguments = invocation.arguments
        except InputRequired as required:
            answer = fill_in(required)
            token, arguments = (NO if answer is None else "") + required.input_token, answer or {}


def _ask(prompt: str) -> bool:
    if not sys.stdin.isatty():
        raise ApprovalDenied(f"{prompt} There is no terminal to ask on; pass --yes to confirm.")
    print(f"{prompt} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


class _Dumper(yaml.SafeDumper):
    """Prints text of several lines as a block, the way that it reads."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)

    def analyze_scalar(self, scalar: str) -> ScalarAnalysis:
        analysis: ScalarAnalysis = super().analyze_scalar(scalar)
        # A block can hold tabs and trailing spaces, though PyYAML would escape the whole text.
        analysis.allow_block |= "\n" in scalar and re.sub("[\n\t]", "", scalar).isprintable()
        return analysis

    def represent_number(self, data: Number) -> yaml.ScalarNode:
        tag = self.resolve(yaml.ScalarNode, data.text, (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, data.text)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(Number, _Dumper.represent_number)
# An MCP upstream's result is a subclass of one of these.
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)


def _readable(output: Any) -> str:
    if isinstance(output, str):
        return output
    if not isinstance(output, dict | list):
        return encode_json(output).decode()
    text = yaml.dump(output, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return text.rstrip("\n")
