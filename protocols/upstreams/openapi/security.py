"""Which credentials an OpenAPI operation gets."""

import re
from itertools import count
from typing import Any
from urllib.parse import urljoin

from pydantic import TypeAdapter

from fanlight.capabilities.schemas import Schema
from fanlight.content.formats.openapi.document import Document, mapping

from ..config.documents import validate
from ..config.templates import ApiKey, Auth, Basic, OAuth2, Template
from ..config.variables import Scope

_AUTH: TypeAdapter[Auth] = TypeAdapter(Auth)
_VARIABLES = {"basic": ("USERNAME", "PASSWORD"), "oauth2": ("CLIENT_ID", "CLIENT_SECRET")}
_UNSUPPORTED = ("digest", "mutualtls", "negotiate", "ntlm", "oauth")


class Security:
    """Meets the first of an operation's security requirements that it has the credentials for."""

    def __init__(self, document: Document, manual: Template, address: str, scope: Scope) -> None:
        root = document.root
        schemes = document.follow(root.get("components")).get("securitySchemes")
        schemes = document.follow(schemes or root.get("securityDefinitions"))
        self._schemes = {name: document.follow(scheme) for name, scheme in schemes.items()}
        self._document, self._default = document, root.get("security")
        self._given, self._address, self._scope = manual.auth_tools, address, scope
        self._numbers = count()

    def auth_for(self, operation: Schema) -> tuple[Auth, ...]:
        """Return an operation's credentials: `auth_tools`, unless the document says it is open."""
        if not self._schemes:
            return (self._given,) if self._given else ()
        choices = list(map(mapping, operation.get("security", self._default) or ()))
        needs = [{k: v for k, v in need.items() if k in self._schemes} for need in choices]
        if unknown := {name for need in choices for name in need} - self._schemes.keys():
            self._document.problems.append(f"the security scheme {min(unknown)} is not defined")
        if not (needs := list(filter(None, needs))):
            return ()
        number = next(self._numbers)
        # `auth_tools` goes by the requirement that it fits, if it fits any.
        fitting = [need for need in needs if any(map(self._fits, need))] or needs
        attempts = [self._meet(need, number) for need in fitting]
        best = min(attempts, key=lambda met: (None in met.values(), not any(met.values())))
        if {} not in choices:
            self._document.problems += (self._lack(name) for name in best if not best[name])
        return tuple(filter(None, best.values()))

    def _meet(self, need: Schema, number: int) -> dict[str, Auth | None]:
        """Find credentials for each scheme that an operation needs, in the variables of UTCP."""
        keys = [name for name in need if self._kind(name) not in _VARIABLES]
        given = next(filter(self._fits, need), next(iter(need))) if self._given else None
        met = {}
        for name, scopes in need.items():
            # Keys that go together are numbered by their place instead.
            numbers = [keys.index(name)] if name in keys and len(keys) > 1 else [number, 0]
            scope = " ".join(map(str, scopes or ()))
            met[name] = self._own(scope) if name == given else self._read(name, scope, numbers)
        # Some documents list two flows to the same header as if both were needed.
        filled = {self._carrier(name) for name, auth in met.items() if auth}
        return {
            name: auth for name, auth in met.items() if auth or self._carrier(name) not in filled
        }

    def _own(self, scope: str) -> Auth | None:
        if isinstance(self._given, OAuth2) and scope and not self._given.scope:
            return self._given.model_copy(update={"scope": scope, "may_omit_scope": True})
        return self._given

    def _read(self, name: str, scope: str, numbers: list[int]) -> Auth | None:
        def value(variable: str, numbers: list[int] = numbers) -> str | None:
            names = [_variable(name, variable), *(f"{variable}_{n}" for n in numbers)]
            return next(filter(None, map(self._scope.get, names)), None)

        scheme, kind = self._schemes[name], self._kind(name)
        auth: dict[str, Any] = {"auth_type": "api_key"}
        if kind in _UNSUPPORTED:
            return None
        if kind == "apikey":
            auth |= {"api_key": value("API_KEY"), "var_name": scheme["name"]}
            auth |= {"location": scheme["in"]}
        elif kind == "basic":
            auth = {"auth_type": kind, "username": value("USERNAME"), "password": value("PASSWORD")}
        elif token := value("API_KEY", [] if kind == "oauth2" else numbers):
            auth |= {"api_key": f"Bearer {token}", "var_name": "Authorization"}
        elif kind == "oauth2" and (flow := _flow(scheme)):
            auth = {"auth_type": kind, "token_url": urljoin(self._address, flow["tokenUrl"])}
            auth |= {"client_id": value("CLIENT_ID"), "client_secret": value("CLIENT_SECRET")}
            auth |= {key: v for key in ("resource", "audience") if (v := value(key.upper(), []))}
            # Some servers give no token without a scope, and their documents define just that one.
            offered = list(flow.get("scopes") or ())
            if scope or len(offered) == 1:
                auth["scope"] = scope or offered[0]
        else:
            return None
        return validate(_AUTH, auth) if all(auth.values()) else None

    def _kind(self, name: str) -> str:
        scheme = self._schemes[name]
        kind = str(scheme.get("type")).lower()
        return kind if kind in ("apikey", "oauth2") else str(scheme.get("scheme") or kind).lower()

    def _carrier(self, name: str) -> str:
        is_key = self._kind(name) == "apikey"
        return str(self._schemes[name].get("name")).lower() if is_key else "authorization"

    def _fits(self, name: str) -> bool:
        given, kind = self._given, self._kind(name)
        if isinstance(given, ApiKey):
            return given.var_name.lower() == self._carrier(name)
        if isinstance(given, Basic):
            return kind == "basic"
        return given is not None and kind in ("oauth2", "openidconnect", "bearer")

    def _lack(self, name: str) -> str:
        if (kind := self._kind(name)) in _UNSUPPORTED:
            return f"the security scheme {name} is {kind}, which is not supported"
        has_flow = kind != "oauth2" or _flow(self._schemes[name])
        variables = (has_flow and _VARIABLES.get(kind)) or ("API_KEY",)
        names = " and ".join(self._scope.prefix + _variable(name, each) for each in variables)
        advice = names if self._given else f"{names}, or `auth_tools`"
        return f"nothing is sent for the security scheme {name}. Set {advice}"


def _variable(scheme: str, variable: str) -> str:
    return re.sub(r"\W", "_", f"{scheme}_{variable}", flags=re.ASCII)


def _flow(scheme: Schema) -> Schema:
    """Return a scheme's flow that has a token address, preferring client credentials."""
    flows = mapping(scheme.get("flows"))
    ordered = map(mapping, [flows.get("clientCredentials"), *flows.values(), scheme])
    return next((flow for flow in ordered if flow.get("tokenUrl")), {})
