"""Know the operator's credentials, and take them out of whatever an upstream sends back."""

import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from .redaction import Redactor
from .secrecy import SCHEME, is_common, is_secret, looks_random, names_thing

_CREDENTIAL_FIELDS = ("api_key", "password", "client_secret", "auth_token")
_IN_ADDRESS = re.compile(r"://([^/@:\s]*)(?::([^/@\s]*))?@")
_ASSIGNMENT = re.compile(r"([\w-]+)(?:=|: )((?:Bearer |Basic )?[^\s&;'\"$]+)")
_LIBRARIES = ("httpx2", "mcp.client", "mcp.shared", "client")


class Secrets:
    """Keeps the upstreams' secrets out of results, errors and logs."""

    def __init__(self) -> None:
        self._secrets: dict[str, str] = {}
        """Each secret, and the name under which it was set."""
        self._names_of_things: set[str] = set()
        self._changes = 0
        self._redactor = 0, Redactor((), (), ())

    def add(self, secret: str, name: str = "") -> None:
        """Hide this value, also when it is escaped for a URL or for JSON."""
        secret = SCHEME.sub("", secret.strip()).encode(errors="replace").decode()
        if len(secret) < 4 or secret.lower() in ("true", "false", "none"):
            return
        if not self._secrets.get(secret):
            self._secrets[secret] = name.lstrip("-").lower()
            self._changes += 1

    def consider(self, name: str, value: str) -> None:
        """Hide a value whose name or looks mark it. Hiding all would mangle `production`."""
        if is_secret(name, value):
            self.add(value, name)
        elif names_thing(name) and not looks_random(value):
            self._names_of_things.add(value)
            self._changes += 1
        self._search(value)
        if value.startswith("https://"):
            # A webhook's address is its own key.
            for segment in value.partition("?")[0].split("/")[3:]:
                if len(segment) >= 20 and looks_random(segment):
                    self.add(segment)

    def collect(self, data: Any, key: str = "") -> None:
        """Find the credentials that are written out in a template or a server's entry."""
        if isinstance(data, dict):
            if data.get("auth_type") == "basic":
                self.add(f"{data['username']}:{data['password']}")
            for name, value in data.items():
                if key in ("env", "env_vars", "headers"):
                    self.consider(name, value)
                elif name in _CREDENTIAL_FIELDS:
                    self.add(value, data.get("var_name", ""))
                elif name != "query_styles":
                    self.collect(value, name)
        elif isinstance(data, list | tuple):
            for flag, value in pairwise(data if key == "args" else ()):
                if flag.startswith("--") and "=" not in flag and not value.startswith("-"):
                    self.consider(flag, value)
            for item in data:
                self.collect(item)
        elif isinstance(data, str) and key != "content":
            self._search(data)

    def scrub_text(self, text: str) -> str:
        return self._current_redactor().text(text)

    def scrub(self, data: Any) -> Any:
        """Return JSON data without secrets. Data that holds none comes back as it is."""
        return self._current_redactor().data(data)

    @contextmanager
    def kept_from_logs(self) -> Iterator[None]:
        """Scrub what the client libraries log: whole URLs, and whole messages."""
        names = [name for name in logging.root.manager.loggerDict if name.startswith(_LIBRARIES)]
        loggers = [logging.getLogger(name) for name in (*names, "httpcore2.http11")]
        for logger in loggers:
            logger.addFilter(self._scrub_record)
        try:
            yield
        finally:
            for logger in loggers:
                logger.removeFilter(self._scrub_record)

    def _search(self, text: str) -> None:
        for user, password in _IN_ADDRESS.findall(text):
            if password:
                self.add(unquote(password))
                self.add(unquote(f"{user}:{password}"))
                if user == password:
                    self.consider("user", unquote(user))
            elif looks_random(user):
                self.add(user)
        for name, value in _ASSIGNMENT.findall(text):
            if is_secret(name, value) and "{" not in value and "UTCP_ARG" not in value:
                self.add(unquote(value), name)

    def _current_redactor(self) -> Redactor:
        # A manual is read in a thread, which may add a secret while this runs.
        changes, (built_at, redactor) = self._changes, self._redactor
        if built_at != changes:
            secrets = dict(self._secrets)
            # A password that is also the name of its user or database is common in their results.
            common = {s for s in secrets if is_common(s) or s in self._names_of_things}
            labels = {secrets[secret] for secret in common} - {""}
            redactor = Redactor(secrets.keys() - common, common, labels)
            self._redactor = changes, redactor
        return redactor

    def _scrub_record(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if record.exc_info and record.exc_info[1]:
            text += "\n" + "".join(traceback.format_exception(record.exc_info[1]))
        if (scrubbed := self.scrub_text(text)) != text:
            record.msg, record.args, record.exc_info = scrubbed, (), None
        return True
