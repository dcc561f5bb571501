"""A stand-in for a company's identity provider. It asks for no password, so keep it on loopback."""

import base64
import hashlib
import secrets
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

GROUPS = {"ann": ["support", "finance"], "bob": ["finance"], "cy": ["support"]}
EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"

_BUTTONS = " ".join(f'<button name="user" value="{user}">{user}</button>' for user in GROUPS)
_PAGE = f"""<!doctype html><html lang="en"><title>Sign in</title>
<h1>Who are you?</h1><form method="post">{_BUTTONS}</form>"""


class Login:
    """Issues tokens by the code flow, by refresh and by exchange."""

    def __init__(self, url: str, seconds: int = 3600) -> None:
        self.url, self.seconds = url, seconds
        self.grants: dict[str, dict[str, str]] = {}
        """What each unused code and refresh token stands for."""
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.app = Starlette(
            routes=[
                Route("/.well-known/oauth-authorization-server", self.metadata),
                Route("/keys", self.keys),
                Route("/authorize", self.authorize, methods=["GET", "POST"]),
                Route("/register", self.register, methods=["POST"]),
                Route("/token", self.token, methods=["POST"]),
                Route("/revoke", self.revoke, methods=["POST"]),
            ]
        )

    def issue(self, user: str, audience: str, scope: str = "") -> str:
        person = {"sub": user, "email": f"{user}@example.com", "groups": GROUPS[user]}
        terms = {"aud": audience, "scope": scope, "exp": int(time.time()) + self.seconds}
        claims = person | terms | {"iss": self.url, "jti": secrets.token_hex(8)}
        return jwt.encode(claims, self._key, "ES256", {"typ": "at+jwt"})

    def claims_of(self, token: str, audience: str | None = None) -> dict[str, Any] | None:
        options: Any = {"verify_aud": audience is not None}
        try:
            return jwt.decode(token, self._key.public_key(), ["ES256"], options, audience=audience)
        except jwt.PyJWTError:
            return None

    async def metadata(self, request: Request) -> Response:
        paths = {
            "jwks_uri": "keys",
            "authorization_endpoint": "authorize",
            "registration_endpoint": "register",
            "token_endpoint": "token",
            "revocation_endpoint": "revoke",
        }
        endpoints = {name: f"{self.url}/{path}" for name, path in paths.items()}
        return JSONResponse(
            {"issuer": self.url, "code_challenge_methods_supported": ["S256"], **endpoints}
        )

    async def keys(self, request: Request) -> Response:
        return JSONResponse({"keys": [ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)]})

    async def register(self, request: Request) -> Response:
        return JSONResponse(await request.json() | {"client_id": secrets.token_hex(8)}, 201)

    async def authorize(self, request: Request) -> Response:
        if (user := (await _form(request)).get("user")) not in GROUPS:
            return HTMLResponse(_PAGE)
        asked, code = dict(request.query_params), secrets.token_urlsafe()
        self.grants[code] = asked | {"user": user}
        query = urlencode({"code": code, "state": asked["state"], "iss": self.url})
        return RedirectResponse(f"{asked['redirect_uri']}?{query}", 303)

    async def token(self, request: Request) -> Response:
        form = await _form(request)
        if (grant := self._grant_for(form)) is None:
            return JSONResponse({"error": "invalid_grant"}, 400)
        access = self.issue(grant["user"], grant["resource"], grant.get("scope", ""))
        tokens = {"access_token": access, "token_type": "Bearer", "expires_in": self.seconds}
        if form["grant_type"] != EXCHANGE:
            self.grants[refresh := secrets.token_urlsafe()] = grant | {"code_challenge": ""}
            tokens["refresh_token"] = refresh
        return JSONResponse(tokens)

    async def revoke(self, request: Request) -> Response:
        self.grants.pop((await _form(request)).get("token", ""), None)
        return Response()

    def _grant_for(self, form: Mapping[str, str]) -> dict[str, str] | None:
        if form.get("grant_type") == EXCHANGE:
            claims = self.claims_of(form["subject_token"])
            return {"user": claims["sub"], "resource": form["resource"]} if claims else None
        grant = self.grants.pop(form.get("code") or form.get("refresh_token", ""), None)
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        proof = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        return grant if grant and grant["code_challenge"] in ("", proof) else None


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode()))
