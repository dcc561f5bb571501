"""Tell a terminal session's commands from its prompts and output."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from .shell import command_lines


class Part(NamedTuple):
    kind: Literal["prompt", "command", "output"]
    text: str


class Console(NamedTuple):
    """A program that prompts."""

    language: str
    """Of its commands."""
    prompt: re.Pattern[str]
    second_prompt: re.Pattern[str]
    """Before each further line of a command."""
    joiner: str = ""
    """What carries a command on to the next line."""


def _console(language: str, prompt: str, second_prompt: str, joiner: str = "") -> Console:
    patterns = (re.compile(rf"[ \t]*+(?:{p})(?:[ \xa0]|$)") for p in (prompt, second_prompt))
    return Console(language, next(patterns), next(patterns), joiner)


_VENV = r"(?:\([\w. -]++\) ?)?"
_HOST = r"\[[\w.-]++@[^\]\n]++\] ?|[\w.-]++@[\w.-]++[: ][^\s$#%]*+ ?"
_SHELL = _console("bash", rf"{_VENV}(?:(?:{_HOST})[$#%]|(?:~[\w/.-]*+ ?)?\$|❯)", ">", "\\")
_ZSH = _console("bash", rf"{_VENV}%", r"\w*>", "\\")
_POWERSHELL = _console("powershell", rf"{_VENV}PS(?: [^>\n]*+)?>", ">>", "`")
_CMD = _console("batch", rf"{_VENV}[A-Z]:\\[^>\n]*+>", r"More\?", "^")
_ANGLE = _console("text", rf"{_VENV}>", r"\.\.\.", "^")
_PYTHON = _console("python", r">>>|In \[\d++\]:", r"\.\.\.:?")

_CONSOLES = {
    name: consoles
    for names, consoles in {
        "console terminal shell-session shellsession sh-session bash-session sh shell bash zsh": (
            (_SHELL, _ZSH, _POWERSHELL, _CMD, _PYTHON, _ANGLE)
        ),
        "pwsh-session ps1con powershell pwsh ps1": (_POWERSHELL, _SHELL, _CMD, _ANGLE),
        "doscon bat batch cmd": (_CMD, _SHELL, _ANGLE),
        "pycon python py python3 ipython doctest": (_PYTHON, _SHELL),
        "text txt plaintext none": (_SHELL, _PYTHON, _POWERSHELL, _CMD),
    }.items()
    for name in names.split()
}
_REMARK = re.compile(r"\s*+(?:#|//|$)")
_BECOMES_ROOT = re.compile(r"(?:sudo +)?su\b(?!.* -c)|sudo +-[is]\s*$")
_ROOT = _SHELL._replace(prompt=re.compile(f"{_SHELL.prompt.pattern}|# "))
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?[\"'\\]?(\w+)")
_REDIRECTION = re.compile(r"\s*> +[^\s-]\S*\s*")
_LONGEST_COMMAND = 200


def console_of(lines: Sequence[str], language: str) -> Console | None:
    """Return the kind of console whose prompt opens a block, after any comments, or None."""
    first = next((line for line in lines if not _REMARK.match(line)), "")
    consoles = _CONSOLES.get(language or "text", ())
    return next((console for console in consoles if console.prompt.match(first)), None)


def read_session(lines: Sequence[str], console: Console) -> Iterator[Part]:
    """Split a session into prompts, commands and output, which together are exactly its lines."""
    n = 0
    while n < len(lines):
        prompt = console.prompt.match(lines[n])
        if not prompt:
            yield Part("output", lines[n])
            n += 1
            continue
        command = lines[n][prompt.end() :]
        following = lines[n + 1 : n + _LONGEST_COMMAND]
        rest = _rest_of(command, following, console)
        for lead, text in [(prompt[0], command), *rest]:
            yield Part("prompt", lead)
            yield Part("command", text)
        n += 1 + len(rest)
        if console is _SHELL and _BECOMES_ROOT.match(command):
            console = _ROOT


def _rest_of(command: str, following: Sequence[str], console: Console) -> list[tuple[str, str]]:
    """Return the further lines of a command, each as its prompt and its text."""
    prompted = []
    for line in following:
        if not (prompt := console.second_prompt.match(line)):
            break
        prompted.append((prompt[0], line[prompt.end() :]))
    if console.language != "bash":
        return prompted or _joined(command, following, console)
    if command_lines(command) == 1:
        return []
    if len(prompted) == 1 and command.endswith("\\\n") and _REDIRECTION.fullmatch(following[0]):
        prompted = []
    for rest in prompted, _unprompted(command, following, console):
        if count := command_lines(command + "".join(text for _, text in rest)):
            return rest[: count - 1]
    # It never ends, as when an apostrophe is meant as one.
    return _joined(command, following, console)


def _unprompted(command: str, following: Sequence[str], console: Console) -> list[tuple[str, str]]:
    """Return the lines up to the next prompt. In a here-document, what looks like one is text."""
    stops = (n for n, line in enumerate(following) if console.prompt.match(line))
    end = None if _HERE_DOCUMENT.search(command) else next(stops, None)
    return [("", line) for line in following[:end]]


def _joined(command: str, following: Sequence[str], console: Console) -> list[tuple[str, str]]:
    rest = []
    for previous, line in zip([command, *following], following, strict=False):
        is_open = console.joiner and previous.rstrip().endswith(console.joiner)
        if not is_open or console.prompt.match(line):
            break
        rest.append(("", line))
    return rest
