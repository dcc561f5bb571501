"""What a message asks for, and what the agent says back."""

from dataclasses import replace
from typing import Any

from fanlight.capabilities import ApprovalRequired, InvalidInput
from fanlight.capabilities.tasks.task import Message, Part, Task, TaskCall
from fanlight.content.tools.names import ASK

CALL_FORM = 'a data part {"capability": name, "input": {...}}'

_YES_WORDS = {"yes", "y", "confirm", "confirmed", "approve", "approved"}
_EXACT_INTEGERS = 2**53


def call_in(message: Message) -> TaskCall:
    """A data part that names a capability calls it. Otherwise the text is a question."""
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
    """Whether every part is a plain yes. "Yes, but only half" is not."""
    return all(map(_is_yes, message.parts))


def complete(task: Task, call: TaskCall, output: Any) -> Task:
    # 0.3 takes only objects as data, and 1.0 clients read a null as a part with no content.
    data = output if isinstance(output, dict) else {"result": output}
    text = _answer_text(output) if call.is_question else None
    return task.become("completed", result=[text, data] if text else [data])


def ask_to_confirm(task: Task, call: TaskCall, required: ApprovalRequired) -> Task:
    """The token stays with the task, so an answer can confirm this call and no other."""
    text = f'{required.prompt} Reply "yes" on this task to confirm. Any other reply declines.'
    data = {"_tag": "ApprovalRequired", "message": text, "prompt": required.prompt}
    pending = replace(call, approval_token=required.approval_token)
    return task.become("input-required", text, data, pending=pending, cancelable=True)


def _is_yes(part: Part) -> bool:
    if isinstance(part, str):
        return part.strip().rstrip(".!").casefold() in _YES_WORDS
    return bool(part) and all(key in _YES_WORDS and value is True for key, value in part.items())


def _answer_text(output: Any) -> str | None:
    # The built-in `ask` cites its sources in its answer. A user's own may have any output.
    answer = output.get("answer") if isinstance(output, dict) else output
    return answer if isinstance(answer, str) else None


def _restore_integers(value: Any) -> Any:
    """Clients built on protobuf send 3 as 3.0, which a strict integer would refuse."""
    if isinstance(value, dict):
        return {key: _restore_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_restore_integers(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT_INTEGERS:
        return int(value)
    return value


def _invalid(advice: str) -> InvalidInput:
    return InvalidInput.of([("message.parts", advice)])
