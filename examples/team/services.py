"""Two of a company's services. Each takes only tokens that were issued for it."""

from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.types import ToolAnnotations
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

Verify = Callable[[str, str], dict[str, Any] | None]
"""From a token and the audience that it must have, to its claims."""

_READS = ToolAnnotations(read_only_hint=True)
_REFUND = {
    "operationId": "createRefund",
    "parameters": [
        {"name": "order", "in": "query", "required": True, "schema": {"type": "string"}},
        {"name": "cents", "in": "query", "required": True, "schema": {"type": "integer"}},
    ],
    "responses": {"200": {"description": "The refund"}},
}


class _Verifier:
    def __init__(self, verify: Verify, audience: str) -> None:
        self._verify, self._audience = verify, audience

    async def verify_token(self, token: str) -> AccessToken | None:
        claims = self._verify(token, self._audience)
        if claims is None:
            return None
        return AccessToken(token=token, client_id="any", scopes=[], subject=claims["sub"])


def tracker(url: str, issuer: str, verify: Verify) -> Starlette:
    """An MCP server that shows nothing, not even its tools, without a token."""
    terms = {"issuer_url": issuer, "resource_server_url": f"{url}/mcp"}
    auth = AuthSettings.model_validate(terms | {"validate_token_resource": False})
    verifier = _Verifier(verify, f"{url}/mcp")
    server = MCPServer("tracker", auth=auth, token_verifier=verifier, log_level="WARNING")
    tickets: list[dict[str, str]] = []

    @server.tool(annotations=_READS)
    def whoami() -> str:
        """Say who the tracker takes you for."""
        token = get_access_token()
        return str(token and token.subject)

    @server.tool(annotations=_READS)
    def list_tickets() -> list[dict[str, str]]:
        """List the open tickets."""
        return tickets

    @server.tool(annotations=ToolAnnotations(destructive_hint=False))
    def open_ticket(title: str) -> dict[str, str]:
        """Open a ticket in your own name."""
        tickets.append({"title": title, "by": whoami()})
        return tickets[-1]

    @server.tool()
    def delete_tickets() -> None:
        """Delete every ticket."""
        tickets.clear()

    return server.streamable_http_app()


def payments(url: str, verify: Verify) -> Starlette:
    """An HTTP API with an OpenAPI document."""

    async def document(request: Request) -> Response:
        return JSONResponse({"openapi": "3.1.0", "paths": {"/refunds": {"post": _REFUND}}})

    async def refund(request: Request) -> Response:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if (claims := verify(token, url)) is None:
            return Response(status_code=401)
        return JSONResponse({**request.query_params, "by": claims["email"]})

    routes = [Route("/openapi.json", document), Route("/refunds", refund, methods=["POST"])]
    return Starlette(routes=routes)
