"""What a model is told about the tools: declarations, and the description of `execute`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from fanlight.capabilities.definition.contracts import AnyCapability

from ..names import SEARCH_TOOLS
from ..settings import CodeModeSettings
from .signatures import Signature
from .toolbox import Toolbox, toolbox_of
from .typescript import comment, key

_GUIDE = """\
Run a program that calls the tools below, and get back only what it returns. Use it to chain, \
loop over or filter tool calls in one step.

`code` is the body of an async JavaScript or TypeScript function: `await tools.name({{ ... }})`, \
then `return` JSON data. `Promise.all` overlaps calls, and `console.log` goes to `logs`. A failed \
call throws an error with `_tag`, `message` and the failure's fields. An integer beyond 2^53 is a \
`bigint`.
It has `setTimeout`, `URL`, `Buffer`, `crypto.randomUUID`, `crypto.subtle.digest` and en-US \
`Intl` with any `timeZone` (UTC by default), but no `fetch`, `import` or `require`.
With `language: "python"`: `await tools.name(key=value)` gives dicts, and `asyncio.gather`, \
`print`, `return` and `except ToolError as e: e._tag` work. It has no `yield`, `@property`, \
exception subclasses or `zoneinfo`, and these modules, some in part: base64, collections, csv, \
dataclasses, datetime, decimal, functools, hashlib, heapq, io, itertools, json, math, operator, \
random, re, statistics, string, textwrap, time, urllib.parse, uuid.
There is no network, file, package or state between runs. Limits: {o.program_wall_seconds:g} s, \
{o.program_cpu_seconds:g} s of CPU, {o.program_tool_calls} calls, a result of {kib:,} KiB.
"""

_PAUSE = """\
If the program may call a tool that needs approval, send `pause: true`. It then stops at that call \
to ask the user, and goes on from there without repeating earlier calls.
"""

_MORE = """
{count:,} more tools are not shown. Find them by their job with `searchTools`, here or in code.\
"""

_PREAMBLE = """\
// Where a `number` is an integer beyond 2^53, it is a `bigint`, in outputs and in inputs.

/** What a failed call throws. The failure's own fields are there too. */
interface ToolError extends Error {
  _tag: string;
  [field: string]: any;
}
"""

# Tokenisers differ. This counts high for the common ones: short pieces of words, and every mark.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,2}|[!-/:-@\[-`{-~]{1,2}|\n|\S")


def typescript_declarations(capabilities: Sequence[AnyCapability]) -> str:
    """Write a `.d.ts` file that declares `tools`, with the capabilities that programs can call."""
    return _declarations(toolbox_of(capabilities))


@lru_cache(maxsize=8)
def _declarations(toolbox: Toolbox) -> str:
    lines = _members(toolbox.signatures, _full_entry)
    listed = {signature.path[0] for signature in toolbox.signatures}
    for signature in toolbox.signatures:
        if signature.contract.name not in listed:
            target = "".join(f'["{step}"]' for step in signature.path)
            lines.append(f"  {key(signature.contract.name)}: Tools{target};")
    body = "\n".join(["interface Tools {", *lines, "}"])
    return f"{_PREAMBLE}\n{body}\n\ndeclare const tools: Tools;\n"


@lru_cache(maxsize=8)
def describe_execute(toolbox: Toolbox, settings: CodeModeSettings, tokens: int = 2000) -> str:
    """Write the description of `execute`, with as many tools as fit in that many tokens."""
    guide = _GUIDE.format(o=settings, kib=settings.program_result_bytes // 1024)
    if any(signature.contract.approval for signature in toolbox.signatures):
        guide += _PAUSE
    advice = dict.fromkeys(signature.contract.advice for signature in toolbox.signatures)
    guide += "".join(f"{text}\n" for text in advice if text)
    room = tokens - count_tokens(guide + _fenced([]))
    everything = toolbox.signatures
    for entry in (_full_entry, _short_entry):
        if len(_fitting(everything, entry, room)) == len(everything):
            return guide + _fenced(_members(everything, entry))

    # `searchTools` is the way to the rest, so it goes first. A fifth of the room names the rest.
    room -= count_tokens(_MORE)
    ordered = sorted(everything, key=lambda signature: signature.contract.name != SEARCH_TOOLS)
    chosen = set(_fitting(ordered, _short_entry, room * 4 // 5))
    shown = [signature for signature in everything if signature in chosen]
    hidden = [signature for signature in everything if signature not in chosen]
    text = guide + _fenced(_members(shown, _short_entry)) + _MORE.format(count=len(hidden))
    return text + _names(hidden, tokens - count_tokens(text))


def count_tokens(text: str) -> int:
    return max(len(_TOKEN.findall(text)), -(-len(text.encode()) // 4))


def _full_entry(signature: Signature) -> list[str]:
    return [comment(signature.documentation), signature.method(comments=True)]


def _short_entry(signature: Signature) -> list[str]:
    return [comment(signature.summary), signature.method(comments=False)]


def _fitting(
    signatures: Sequence[Signature], entry: Callable[[Signature], list[str]], room: int
) -> list[Signature]:
    """Take signatures in order. One that is too large does not shut out the small ones after it."""
    taken: list[Signature] = []
    misses = 0
    for signature in signatures:
        cost = count_tokens("\n".join(_members([signature], entry)) + "\n")
        if cost <= room:
            taken.append(signature)
            room -= cost
        elif (misses := misses + 1) > 20:
            break
    return taken


def _members(signatures: Iterable[Signature], entry: Callable[[Signature], list[str]]) -> list[str]:
    blocks: dict[str, list[Signature]] = {}
    for signature in signatures:
        blocks.setdefault(signature.path[0], []).append(signature)
    lines = []
    for name, block in blocks.items():
        written = [f"  {line}" for signature in block for line in entry(signature)]
        if len(block[0].path) > 1:
            written = [f"  {key(name)}: {{", *(f"  {line}" for line in written), "  };"]
        lines += written
    return lines


def _fenced(lines: list[str]) -> str:
    return "\n".join(["\n```ts", "declare const tools: {", *lines, "};", "```"])


def _names(hidden: Sequence[Signature], room: int) -> str:
    groups = Counter(signature.path[0] for signature in hidden if len(signature.path) > 1)
    names = [f"{group}.* ({count})" for group, count in groups.items()]
    names += [signature.path[0] for signature in hidden if len(signature.path) == 1]
    text = ""
    for name in names:
        longer = f"{text}, {name}" if text else f" They include {name}"
        if count_tokens(f"{longer}.") >= room:
            break
        text = longer
    return text and f"{text}."
