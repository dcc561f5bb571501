"""What a client's model is told as it connects."""

from fanlight.capabilities import Context
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.features.identity import Identity
from fanlight.content.docs import Docs
from fanlight.content.tools.introduction import sources_sentence
from fanlight.content.tools.names import ASK, GREP, READ, SEARCH

from ..codemode.names import EXECUTE, SEARCH_TOOLS
from .providers import Relay
from .selection import is_own
from .tools import Tools

METHODS = ("initialize", "server/discover")


async def instructions(
    dispatcher: Dispatcher, tools: Tools, relay: Relay | None, context: Context
) -> str:
    advice = [dispatcher.services[Identity].description]
    listed = {c.name for c in dispatcher.registry if tools.lists(c) and not is_own(c)}
    if (docs := dispatcher.services.get(Docs)) and context.caller.sees_public:
        advice.append(await sources_sentence(docs, context.caller))
    if tools.settings.code_mode_only and {SEARCH_TOOLS, EXECUTE} <= listed:
        advice.append(
            f"Tools that are not listed are called from a program: find signatures with "
            f"`{SEARCH_TOOLS}`, then run the program with `{EXECUTE}`."
        )
    else:
        if {SEARCH, READ, ASK} <= listed:
            advice.append(
                f"`{ASK}` answers a question, with citations. Find pages with `{SEARCH}`, then "
                f"`{READ}` one by its id; pass `section` to get only that part. "
                + f"`{GREP}` finds exact text. " * (GREP in listed)
                + "Cite a page by its url."
            )
        if EXECUTE in listed:
            advice.append(
                "When a task needs several calls, or a small part of a large result, make the "
                f"calls from one program with `{EXECUTE}`."
            )
    advice.append("A failed call gives JSON whose `message` says what to do next.")
    advice += relay.instructions(context) if relay else ()
    return "\n\n".join(filter(None, advice))
