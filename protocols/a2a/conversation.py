"""What a message asks for, and what the agent says back."""

from dataclasses import asdict
from hashlib import blake2b
from typing import Any

import msgspec

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import encode_json
from fanlight.capabilities.schemas.numbers import number_of
from fanlight.capabilities.tasks.task import Message, Part, Task, TaskCall
from fanlight.content.tools.names import ASK

from ..arguments import from_reply, from_text

CALL_FORM = 'a data part {"capability": name, "input": {...}}'

_YES_WORDS = {"yes", "y", "confirm", "confirmed", "approve", "approved"}
_EXACT_INTEGERS = 2**53
_TEXT_MODES = {"*/*", "text", "text/*", "text/plain", "text/markdown"}
_DATA_MODES = {"*/*", "data", "json", "application/*", "application/json"}


def call_in(message: Message) -> TaskCall:
    """Return the call that a message makes: a data part's, or else its text as a question."""
    calls = [part for part in message.parts if isinstance(part, dict) and "capability" in part]
    if not calls:
        texts = [part for part in message.parts if isinstance(part, str)]
        if not texts:
            raise _invalid(f"Send a question as a text part, or {CALL_FORM}")
        return TaskCall(ASK, {"question": "\n".join(texts)}, is_question=True)
    if len(calls) > 1:
        raise _invalid("A message makes one call. Send a message for each")
    name, arguments = calls[0]["capability"], calls[0].get("input")
    if not isinstance(name, str) or calls[0].keys() - {"capability", "input"}:
        raise _invalid(f"A call is {CALL_FORM}, with a string for the name and no other keys")
    return TaskCall(name, {} if arguments is None else _restore_integers(arguments))


def confirms(message: Message) -> bool:
    """Return whether every part is a plain yes. "Yes, but only half" is not."""
    return all(map(_is_yes, message.parts))


def answer(message: Message, question: dict[str, Any]) -> dict[str, Any]:
    """Return a reply as the response to a form. Text answers a form that needs only one field."""
    key, form = next(iter(question["requests"])), question["form"] or {}
    fields = form.get("properties", {})
    data = [part for part in message.parts if isinstance(part, dict)]
    text = "\n".join(part for part in message.parts if isinstance(part, str)).strip()
    is_declined = not data and text.rstrip(".!").casefold() in ("decline", "cancel")
    if is_declined or not (fields or confirms(message)):
        return {key: {"action": "decline"}}
    if not fields:
        return {key: {"action": "accept"}}
    needed = form.get("required") or list(fields)
    content = _restore_integers(data[-1]) if data else from_text(text, {"type": "object"})
    if not isinstance(content, dict):
        content = {needed[0]: from_reply(text, fields[needed[0]])} if len(needed) == 1 else text
    return {key: {"action": "accept", "content": content}}


def result_of(task: Task) -> list[Part]:
    """Return a task's result in the forms that its caller accepts, or else in all of them."""
    parts = task.result or []
    if not parts or _accepts(task, _TEXT_MODES) == _accepts(task, _DATA_MODES):
        return parts
    if not takes_text(task):
        return parts[-1:]
    output = task.output if task.is_wrapped and len(parts) == 1 else parts[0]
    return [output if isinstance(output, str) else encode_json(output).decode()]


def takes_text(task: Task) -> bool:
    return _accepts(task, _TEXT_MODES) or not _accepts(task, _DATA_MODES)


def notice_of(task: Task) -> Message | None:
    if task.progress is None:
        return task.notice
    parts: list[Part] = [task.progress.text, {"progress": asdict(task.progress)}]
    # The same report has the same id, however often it is read.
    return Message(parts, id=blake2b(repr((task.id, parts)).encode(), digest_size=16).hexdigest())


def _accepts(task: Task, modes: set[str]) -> bool:
    return any(mode.partition(";")[0].strip() in modes for mode in task.accepts)


def _is_yes(part: Part) -> bool:
    if isinstance(part, str):
        return part.strip().rstrip(".!").casefold() in _YES_WORDS
    return bool(part) and all(key in _YES_WORDS and value is True for key, value in part.items())


def _restore_integers(value: Any) -> Any:
    """Turn 3.0 back into 3, which clients built on protobuf cannot send."""
    return _WITH_INTEGERS.decode(encode_json(value))


def _whole_if_exact(text: str) -> float:
    value = number_of(text)
    if type(value) is float and value.is_integer() and abs(value) <= _EXACT_INTEGERS:
        return int(value)
    return value


def _invalid(advice: str) -> InvalidInput:
    return InvalidInput.of([("message.parts", advice)])


_WITH_INTEGERS = msgspec.json.Decoder(float_hook=_whole_if_exact)
