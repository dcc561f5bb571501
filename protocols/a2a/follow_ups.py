"""Give a question the earlier one in its context, on whichever replica it arrives."""

import hashlib
from contextlib import suppress
from dataclasses import replace

from fanlight.capabilities import Busy, Context, TooLarge
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.tasks.store import TaskStore
from fanlight.capabilities.tasks.task import TaskCall
from fanlight.content.search.questions import subject_after
from fanlight.content.tools.names import ASK


class FollowUps:
    """Remembers each context's last question. While the store is away, each stands alone."""

    def __init__(self, store: TaskStore, registry: Registry) -> None:
        self._store, self._registry = store, registry

    async def continued(
        self, call: TaskCall, context_id: str, context: Context, *, is_first: bool
    ) -> TaskCall:
        """Add the context's `previous` question to a call, and keep this one for the next."""
        ask = self._registry.builtin(ASK, context) if call.is_question else None
        if ask is None or not ask.accepted(previous=""):
            return call
        question, previous = call.input["question"], ""
        limit = self._registry.builtins[ASK].contract.input.schema["properties"]["question"][
            "maxLength"
        ]
        # Clients choose context ids, so one caller's must never lead to another's question.
        digest = hashlib.sha256(ascii((context.caller.id, context_id)).encode()).hexdigest()
        key, store = f"a2a:v1:subject:{digest[:32]}", self._store
        with suppress(Busy, TooLarge):
            if len(question) <= limit:
                previous = "" if is_first else (await store.note(key) or b"").decode()[-limit:]
                subject = subject_after(previous, question)[-limit:].encode(errors="replace")
                await store.keep_note(key, subject, context.caller, store.seconds)
        return replace(call, input=call.input | {"previous": previous}) if previous else call
