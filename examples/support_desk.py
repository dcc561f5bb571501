"""A plugin with a setting, a hook and its own `ask`. From examples/, run:

fanlight serve upstreams/docs --app support_desk:gateway --support-email help@example.com
"""

import re
from typing import Any

from pydantic import BaseModel, Field

from fanlight.capabilities import Call, Context, Proceed, capability, inject
from fanlight.gateway import Gateway, Plugin

CARD_NUMBER = re.compile(r"\b(?:\d[ -]?){15}\d\b")


class DeskSettings(BaseModel):
    support_email: str = Field("support@example.com", description="Where callers can get help.")


@capability(read_only=True, replaces=True)
async def ask(
    question: str, *, context: Context = inject(), settings: DeskSettings = inject()
) -> dict[str, Any]:
    """Answer a question from the docs, or say whom to write to."""
    answer: dict[str, Any] = await context.call("ask", {"question": question})
    if not answer["found"]:
        answer["answer"] = f"The docs do not say. Write to {settings.support_email}."
    return answer


async def hide_card_numbers(call: Call, proceed: Proceed) -> Any:
    """Keep a card number that a caller has pasted from every handler."""
    for name, value in call.input.items():
        if isinstance(value, str):
            call.input[name] = CARD_NUMBER.sub("[card]", value)
    return await proceed(call)


support_desk = Plugin(capabilities=[ask], hooks=[hide_card_numbers], settings=DeskSettings)
gateway = Gateway("desk", plugins=[support_desk])
