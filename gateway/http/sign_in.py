"""Sign a browser in, with a key or through the issuer, and then know it by a cookie."""

import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from starlette.requests import cookie_parser
from starlette.responses import HTMLResponse, RedirectResponse, Response

from fanlight.capabilities import Busy, Caller, Failure, Forbidden, Unauthorized
from fanlight.capabilities.calls.shown import visible
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.manifest import (
    CALLBACK_PATH,
    ISSUER_PATH,
    SIGN_IN_PATH,
    SIGN_OUT_PATH,
)
from fanlight.protocols.http import Exchange, OriginNotAllowed

from ..access.keys import digest_of
from ..access.scopes import IssuerScopes
from ..access.sessions import Sessions
from ..runtime import Runtime
from .policies import policy_for

if TYPE_CHECKING:
    from ..access.code_flow import CodeFlow

_PAGE = Path(__file__).parent / "templates/sign_in.html"
_SCRIPT = _PAGE.with_suffix(".js").read_text("utf-8")
_PAGE_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": policy_for(_SCRIPT),
    "referrer-policy": "same-origin",
    "www-authenticate": "Bearer",
}
_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[!-~]{0,2000}")
_ATTEMPT_SECONDS = 900


class SignIn:
    """Serves the sign-in page and its actions. `after` is always a path within the gateway."""

    paths = (SIGN_IN_PATH, SIGN_OUT_PATH, ISSUER_PATH, CALLBACK_PATH)

    def __init__(self, runtime: Runtime) -> None:
        from jinja2 import Template  # Commands import this module, and must start quickly.

        self._settings, self._auth = runtime.settings, runtime.auth
        self._sessions = Sessions(runtime.auth, runtime.backend.sessions, runtime.settings)
        self._flow = _code_flow(runtime) if runtime.settings.oauth_client_id else None
        self._only_issuer = self._flow is not None and not runtime.auth.has_keys
        self._cookie = f"fanlight-{runtime.settings.name}"
        self._page = Template(_PAGE.read_text("utf-8"), autoescape=True, trim_blocks=True)

    async def caller(self, exchange: Exchange, *, is_page: bool) -> Caller | None:
        # A link from elsewhere may open a page, since the linking site cannot read it.
        is_visit = is_page and exchange.headers.get("sec-fetch-dest") == "document"
        is_allowed = exchange.is_same_origin or (is_visit and exchange.method == "GET")
        session = self._session(exchange)
        return await self._sessions.holder(session) if session and is_allowed else None

    def way_out(self, exchange: Exchange) -> str | None:
        """Return the address at which to sign out, if the browser has a session."""
        return _prefix(exchange) + SIGN_OUT_PATH if self._session(exchange) else None

    def ask(self, exchange: Exchange, refusal: Failure) -> Response:
        """Have a refused browser sign in, and then come back to the same address."""
        query = _query(exchange)
        after = quote(exchange.path) + f"?{query}" * bool(query)
        # One that has a cookie and is still refused would go round and round.
        is_new = not (exchange.context.caller.authenticated or self._session(exchange))
        follows = self._only_issuer and is_new and exchange.method == "GET"
        problem = refusal.message if isinstance(refusal, Forbidden) else ""
        return self._form(exchange, after, problem, refusal.http_status, follows=follows)

    async def respond(self, exchange: Exchange) -> Response:
        is_post = exchange.method == "POST"
        text = exchange.body[:8192].decode(errors="replace") if is_post else _query(exchange)
        fields = dict(parse_qsl(text))
        after = _local(fields.get("after", ""))
        if self._flow and exchange.path == ISSUER_PATH:
            return await self._send_to_issuer(self._flow, exchange, after)
        if self._flow and exchange.path == CALLBACK_PATH:
            return await self._back_from_issuer(self._flow, exchange, fields)
        if not is_post:
            return self._form(exchange, after)
        if not exchange.is_same_origin:
            raise OriginNotAllowed("Sign in and out from the site's own pages.")
        if exchange.path == SIGN_OUT_PATH:
            # A private page would go to the issuer, which would sign the person straight back in.
            return await self._go_on(exchange, SIGN_IN_PATH if self._only_issuer else "/", None)
        session = await self._sessions.begin_with_key(fields.get("key", "").strip())
        if session is None:
            return self._form(exchange, after, "That key is not valid.")
        return await self._go_on(exchange, after, session)

    async def _send_to_issuer(self, flow: "CodeFlow", exchange: Exchange, after: str) -> Response:
        """Begin an attempt, which only a cookie remembers.

        So no other browser can finish it, any replica can, and a stranger fills no store.
        """
        state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(32)
        base_url, again = exchange.context.base_url, bool(await self.caller(exchange, is_page=True))
        try:
            response = _redirect(await flow.address(base_url, state, verifier, again=again))
        except Unauthorized as refusal:
            return self._form(exchange, after, refusal.message)
        name = self._attempt_cookie(state)
        _set_cookie(response, exchange, name, verifier + after, _ATTEMPT_SECONDS, CALLBACK_PATH)
        return response

    async def _back_from_issuer(
        self, flow: "CodeFlow", exchange: Exchange, fields: dict[str, str]
    ) -> Response:
        name = self._attempt_cookie(fields.get("state", ""))
        verifier, slash, rest = _cookie(exchange, name).partition("/")
        after = _local(slash + rest)
        try:
            if not verifier:
                raise Unauthorized("That sign-in is over, or was begun in another browser.")
            if "code" not in fields:
                reason = fields.get("error_description") or fields.get("error", "no code")
                raise Unauthorized(f"The issuer did not sign you in: {reason[:500]}")
            token = await flow.access_token(exchange.context.base_url, fields["code"], verifier)
            caller = await self._auth.token_holder(token, exchange.scope)
            response = await self._go_on(exchange, after, await self._sessions.begin_as(caller))
        except Unauthorized as refusal:
            response = self._form(exchange, after, refusal.message)
        _set_cookie(response, exchange, name, "", 0, CALLBACK_PATH)
        return response

    def _session(self, exchange: Exchange) -> str:
        # A session that an earlier release began is in a cookie of the bare name.
        return _cookie(exchange, self._session_cookie(exchange)) or _cookie(exchange, self._cookie)

    def _session_cookie(self, exchange: Exchange) -> str:
        """Return a name for this site alone: a browser shares cookies among ports and paths.

        Replicas, which may differ in their addresses, are known by their Redis.
        """
        redis = self._settings.redis_url
        address = redis.get_secret_value() if redis else exchange.context.base_url
        address = re.split("://|@", address)[-1]
        return f"{self._cookie}-{digest_of(address.encode())[:8]}"

    def _attempt_cookie(self, state: str) -> str:
        """Return the name of an attempt's cookie. Each has its own, so that tabs do not clash."""
        return f"{self._cookie}-{digest_of(state.encode())[:32]}"

    async def _go_on(self, exchange: Exchange, after: str, session: str | None) -> Response:
        """Replace the browser's session, and send it on."""
        if earlier := self._session(exchange):
            with suppress(Busy):  # The browser loses its cookie even while the store is away.
                await self._sessions.end(earlier)
        response = _redirect(_prefix(exchange) + after)
        seconds = self._sessions.seconds if session else 0
        _set_cookie(response, exchange, self._session_cookie(exchange), session or "", seconds)
        if _cookie(exchange, self._cookie):
            _set_cookie(response, exchange, self._cookie, "", 0)
        return response

    def _form(
        self,
        exchange: Exchange,
        after: str,
        problem: str = "",
        status: int = 401,
        *,
        follows: bool = False,
    ) -> Response:
        """Return the page. One that `follows` goes on to the issuer by itself."""
        page = self._page.render(
            name=self._settings.name,
            action=_prefix(exchange) + SIGN_IN_PATH if self._auth.has_keys else None,
            issuer=urlsplit(self._settings.oauth_issuer or "").netloc,
            issuer_link=_issuer_link(exchange, after) if self._flow else None,
            after=after,
            problem=visible(problem),
            follows=follows,
            sign_out=self.way_out(exchange) if exchange.context.caller.authenticated else None,
            script=_SCRIPT,
        )
        return HTMLResponse(page, status, _PAGE_HEADERS)


def _code_flow(runtime: Runtime) -> "CodeFlow":
    try:
        from ..access.code_flow import CodeFlow
    except ModuleNotFoundError:
        advice = "In Fanlight's folder, run: pip install '.[oauth]'"
        raise SetupError(f"--oauth-client-id needs the `oauth` extra. {advice}") from None
    return CodeFlow(runtime.settings, runtime.auth.issuer, runtime.services[IssuerScopes])


def _local(address: str) -> str:
    return address if _LOCAL_ADDRESS.fullmatch(address) else "/"


def _issuer_link(exchange: Exchange, after: str) -> str:
    # It names the host that the issuer leads back to, since the attempt's cookie must be there.
    return f"{exchange.context.base_url}{ISSUER_PATH}?{urlencode({'after': after})}"


def _redirect(address: str) -> Response:
    return RedirectResponse(address, 303, {"cache-control": "no-store"})


def _cookie(exchange: Exchange, name: str) -> str:
    return cookie_parser(exchange.headers.get("cookie", "")).get(name, "")


def _set_cookie(
    response: Response, exchange: Exchange, name: str, value: str, seconds: int, path: str = ""
) -> None:
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=_prefix(exchange) + path or "/",
        secure=exchange.context.base_url.startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def _query(exchange: Exchange) -> str:
    return str(exchange.scope.get("query_string", b"").decode("latin-1"))


def _prefix(exchange: Exchange) -> str:
    return urlsplit(exchange.context.base_url).path
