"""The `feedback` capability. Its docstring is what a model reads."""

import asyncio
import re
import secrets
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field

from fanlight.capabilities import Capability, Context, capability, inject
from fanlight.capabilities.definition.rates import Limits, Rate

from ..docs import Docs
from ..failures import AmbiguousPage, ResourceNotFound
from ..formats.markdown.plain import one_line
from ..insights.question_log import QUESTION_CHARS
from ..insights.votes import Vote, Votes
from ..search.questions import question_in, read_message
from ..text.addresses import masked
from . import names, shapes
from .arguments import OptionalText
from .locating import locate

COMMENT_CHARS = 1000
# It takes twenty callers to use up a day's total, and several days to push out every earlier vote.
_LIMITS = Limits((Rate(20, 60), Rate(100, 86_400)), total=Rate(2000, 86_400))
# Controls other than tabs and line ends, marks that reorder text, and what is not valid Unicode.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def feedback_capability(longest_question: int) -> Capability[..., Any]:
    """Make `feedback`, which takes any question that `ask` does."""

    @capability(name=names.FEEDBACK, sandbox=True, raises=[ResourceNotFound, AmbiguousPage])
    async def feedback(
        helpful: bool,
        id: OptionalText = None,
        question: Annotated[str | None, Field(max_length=longest_question)] = None,
        comment: Annotated[str | None, Field(max_length=COMMENT_CHARS)] = None,
        receipt: Annotated[str | None, Field(pattern="^[0-9a-f]{32}$")] = None,
        *,
        docs: Docs = inject(),
        votes: Votes = inject(),
        context: Context = inject(),
    ) -> shapes.Receipt:
        """Tell the documentation's authors whether a page or an answer helped.

        Use it when a page was wrong, out of date or lacked what you needed, or when it settled the
        matter. Nothing is kept about who sent it. Leave secrets and personal details out.

        Args:
            helpful: Whether it gave you what you needed.
            id: The page, as read takes it. For an answer, its first source.
            question: For an answer, the question that was asked.
            comment: What was wrong or missing, in a sentence or two.
            receipt: That of your earlier feedback, to replace it.
        """
        snapshot, page = docs.snapshot_for(context.caller), None
        if id:
            page = (await asyncio.to_thread(locate, snapshot, id, None, context)).page
        vote = Vote(
            receipt=receipt or secrets.token_hex(16),
            date=datetime.now(UTC).date(),
            helpful=helpful,
            page=page.route_path if page else None,
            question=one_line(question_in(read_message(_cleaned(question))), QUESTION_CHARS)
            or None,
            comment=_cleaned(comment) or None,
            scopes=snapshot.scopes_for(page),
        )
        await votes.add(vote)
        return {"receipt": vote.receipt}

    return replace(feedback.contract, limits=_LIMITS).implement(feedback.handler)


def _cleaned(text: str | None) -> str:
    return masked(_UNSAFE.sub("", text or "")).strip()
