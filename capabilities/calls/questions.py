"""Ask a caller to confirm a call: with a token for its client, and a page for a person."""

import hashlib
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ..definition.standard_failures import ApprovalDenied, ApprovalRequired, Busy, TooLarge
from ..schemas import decode_json, encode_json
from .callers import OPERATOR, Caller
from .context import Context
from .ports import LastingStore, Share, Store
from .shown import Shown
from .tokens import Tokens, canonical

PAGE_PATH = "/-/approve/"
NO = "no:"
"""In front of a token, it declines. A replica that does not know it refuses the token."""

WAITING_CALLS = "calls that wait for approval"

_PAGE, _ANSWER, _VERDICT = "approval-page:v1", "approval-answer:v1", "approval-verdict:v1"

Status: TypeAlias = Literal["waiting", "confirmed", "used", "declined", "closed"]
"""How a page stands. "used" follows "confirmed"; "closed" is a token gone with no answer here."""


class Answer(NamedTuple):
    token: str
    is_yes: bool


@dataclass(frozen=True, slots=True)
class Page:
    """What an approval's page shows, and whose request it answers. This is a stored format."""

    capability: str
    input: Any
    prompt: str
    in_program: bool
    token: str
    request: str
    caller: str
    authenticated: bool

    def admits(self, viewer: Caller) -> bool:
        """Return whether a viewer may see it. Only the address guards an anonymous caller's."""
        return not self.authenticated or (viewer.authenticated and viewer.id == self.caller)


class Questions:
    """Keeps approvals' pages. Whichever of a page and its token is used first spends the other."""

    def __init__(self, store: LastingStore, single_use: Store, tokens: Tokens) -> None:
        self._store, self._answers, self._tokens = store, single_use, tokens
        self.serve_pages: Callable[[], Awaitable[str]] | None = None
        """For a gateway with no server: starts one for the pages, and gives its address."""

    async def ask(
        self, subject: object, shown: Shown, context: Context, tag: str = ""
    ) -> tuple[str, str | None]:
        """Issue a token for `subject`, and return it with its approval page's address, if any."""
        caller = context.caller
        token = await self._tokens.issue(subject, caller, tag)
        with suppress(Busy, TooLarge):
            key = secrets.token_hex(16)
            if url := await self.address(key, context):
                request = request_key(subject, caller)
                page = Page(*shown, token, request, caller.id, caller.authenticated)
                await self._keep(self._store, f"{_PAGE}:{key}", page, caller)
                return token, url
        return token, None

    async def address(self, key: str, context: Context) -> str | None:
        """Return a page's address, or None if there is no server that its caller can open."""
        if self.serve_pages:
            with suppress(OSError):
                return await self.serve_pages() + PAGE_PATH + key
        elif context.base_url and context.caller is not OPERATOR:  # Nobody signs in as that.
            return context.base_url + PAGE_PATH + key
        return None

    async def page(self, key: str) -> Page | None:
        """Return None once it has expired."""
        stored = await self._store.get(f"{_PAGE}:{key}")
        return Page(**decode_json(stored)) if stored else None

    async def status(self, key: str, page: Page) -> Status:
        is_unused = await self._tokens.is_unused(page.token)
        match await self._store.get(f"{_VERDICT}:{key}"):
            case b"yes":
                return "confirmed" if is_unused else "used"
            case b"no":
                return "declined"
        return "waiting" if is_unused else "closed"

    async def answer(self, key: str, page: Page, *, is_yes: bool) -> None:
        """Leave a person's answer for the caller's next identical request. The first one stands."""
        if await self.status(key, page) != "waiting":
            return
        place, verdict = f"{_VERDICT}:{key}", b"yes" if is_yes else b"no"
        if await self._store.setdefault(place, verdict, self._tokens.lifetime) != verdict:
            return
        caller = Caller(page.caller, page.authenticated)
        if is_yes:
            try:
                await self.leave(page.request, Answer(page.token, is_yes), caller)
            except Busy:
                await self._store.pop(place)  # So that the person can try again.
                raise
        # A no takes the token, so that no client can turn it into a yes.
        elif await self._tokens.revoke(page.token):
            await self.leave(page.request, Answer(page.token, is_yes), caller)

    async def leave(self, request: str, answer: Answer, caller: Caller) -> None:
        await self._keep(self._answers, f"{_ANSWER}:{request}", answer, caller)

    async def take(self, subject: object, caller: Caller) -> Answer | None:
        """Return the answer that a person has left for this request. Only one request gets it."""
        stored = await self._answers.pop(f"{_ANSWER}:{request_key(subject, caller)}")
        if stored is None:
            return None
        answer = Answer(*decode_json(stored))
        if answer.is_yes:
            try:
                await self._tokens.redeem(answer.token, subject)
            except ApprovalDenied:
                return None
        return answer

    async def decline(self, token: str, subject: object, caller: Caller) -> None:
        """Spend a token, and any answer from its page, which the next request would else get."""
        left = await self.take(subject, caller)
        if not (left and left.token == token):
            await self._tokens.redeem(token, subject)

    async def _keep(self, store: Store, key: str, value: object, caller: Caller) -> None:
        share = Share(WAITING_CALLS, caller)
        await store.set(key, encode_json(value), self._tokens.lifetime, share)


def request_key(subject: object, caller: Caller) -> str:
    """Return a digest that is the same for a caller's identical requests, and for no others."""
    return hashlib.sha256(canonical([subject, caller.id, caller.authenticated])).hexdigest()


def approval_required(
    prompt: str, token: str, url: str | None, capability: str | None, whole_input: object
) -> ApprovalRequired:
    advice = "To confirm, repeat this call unchanged with the approval token"
    advice += " in the Approval-Token header."
    if url:
        advice += (
            " If you cannot, give the user approvalUrl to open, and repeat this call unchanged "
            "once they have answered there."
        )
    return ApprovalRequired(
        f"{prompt} {advice}",
        approval_token=token,
        prompt=prompt,
        approval_url=url,
        capability=capability,
        input=whole_input,
    )


def declined() -> ApprovalDenied:
    return ApprovalDenied(
        "The call was declined, so it did not run. Do not repeat it unless asked."
    )
