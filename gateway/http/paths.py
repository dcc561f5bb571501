"""The path of a request within the gateway."""

from starlette.types import Scope


def route_path(scope: Scope) -> str:
    """Return the request's path without the prefix that its app is mounted under."""
    path: str = scope["path"]
    rest = path.removeprefix(scope.get("root_path", ""))
    return rest if rest[:1] in ("", "/") else path
