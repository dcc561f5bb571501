"""OAuth's authorization code flow with PKCE, by which a browser gets an access token."""

import asyncio
import logging

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import AsyncOAuth2Client
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from fanlight.capabilities import Unauthorized
from fanlight.capabilities.features.manifest import CALLBACK_PATH

from .issuer import Issuer
from .scopes import IssuerScopes
from .settings import AccessSettings, is_secure

logger = logging.getLogger("fanlight.access")

_EXCHANGE_SECONDS = 10


class CodeFlow:
    """Asks for the same token that an MCP client would, so that both are the same caller."""

    def __init__(self, settings: AccessSettings, issuer: Issuer, scopes: IssuerScopes) -> None:
        self._settings, self._issuer, self._scopes = settings, issuer, scopes

    async def address(self, base_url: str, state: str, verifier: str, *, again: bool) -> str:
        """Return where to send the browser. With `again`, the issuer asks who the person is."""
        return prepare_grant_uri(
            await self._endpoint("authorization_endpoint"),
            str(self._settings.oauth_client_id),
            "code",
            redirect_uri=base_url + CALLBACK_PATH,
            # Most issuers refuse a request for no scope at all.
            scope=self._scopes.to_ask() or ["openid"],
            state=state,
            code_challenge=create_s256_code_challenge(verifier),
            code_challenge_method="S256",
            resource=self._resource(base_url),
            prompt="login" if again else None,
        )

    async def access_token(self, base_url: str, code: str, verifier: str) -> str:
        """Trade the code that the browser brought back, or raise `Unauthorized`."""
        endpoint = await self._endpoint("token_endpoint")
        secret = self._settings.oauth_client_secret
        methods = (await self._issuer.metadata()).get("token_endpoint_auth_methods_supported")
        takes_basic = not methods or "client_secret_basic" in methods
        method = "client_secret_basic" if takes_basic else "client_secret_post"
        # Making a client reads every trusted certificate.
        client = await asyncio.to_thread(
            AsyncOAuth2Client,
            self._settings.oauth_client_id,
            secret.get_secret_value() if secret else None,
            method if secret else "none",
            redirect_uri=base_url + CALLBACK_PATH,
        )
        try:
            async with client, asyncio.timeout(_EXCHANGE_SECONDS):
                token = await client.fetch_token(
                    endpoint,
                    grant_type="authorization_code",
                    code=code,
                    code_verifier=verifier,
                    resource=self._resource(base_url),
                )
        except (AuthlibBaseError, httpx2.HTTPError, TimeoutError, ValueError) as error:
            logger.warning("%s gave a browser no token: %r", self._issuer.url, error)
            raise Unauthorized("The issuer gave no token. The gateway's log says why.") from None
        return str(token.get("access_token"))

    async def _endpoint(self, name: str) -> str:
        address = (await self._issuer.metadata()).get(name)
        if not (isinstance(address, str) and is_secure(address)):
            raise Unauthorized(f"The issuer's metadata has no {name} that uses https.")
        return address

    def _resource(self, base_url: str) -> str | None:
        """Return the audience to ask for (RFC 8707). One that is no URL cannot be asked for."""
        audiences = self._settings.oauth_audience or [base_url]
        return next((name for name in audiences if name.startswith(("https:", "http:"))), None)
