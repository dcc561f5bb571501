"""Prompts and skills: pages with `kind: prompt`, and `SKILL.md` files."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.spelling import closest

from ..failures import UnknownPrompt
from ..formats.markdown.front_keys import Argument
from ..formats.markdown.plain import shorten
from .names import Names
from .page import Page

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s]+)\s*\}\}")
_MOST_FILLED_CHARS = 4_000_000
"""A placeholder that comes many times multiplies what a caller sends."""


@dataclass(frozen=True, slots=True)
class Prompt:
    name: str
    """Unique in the snapshot."""
    page: Page
    arguments: tuple[Argument, ...]

    @property
    def kind(self) -> str:
        return self.page.kind

    @property
    def description(self) -> str:
        return self.page.description

    def fill(self, values: Mapping[str, str]) -> str:
        """Put values into the `{{name}}` placeholders of the declared arguments."""
        declared = {argument.name: values.get(argument.name, "") for argument in self.arguments}
        known = ", ".join(declared) or "none"
        issues = [
            (f"arguments.{name}", f"Unknown argument (the arguments are: {known})")
            for name in values
            if name not in declared
        ]
        issues += [
            (f"arguments.{argument.name}", "This argument is required")
            for argument in self.arguments
            if argument.required and argument.name not in values
        ]
        if issues:
            raise InvalidInput.of(issues)
        uses = Counter(_PLACEHOLDER.findall(self.page.text))
        if sum(len(value) * uses[name] for name, value in declared.items()) > _MOST_FILLED_CHARS:
            message = f"These values would add over {_MOST_FILLED_CHARS:,} characters to the prompt"
            raise InvalidInput.of([("arguments", message)])
        return _PLACEHOLDER.sub(lambda match: declared.get(match[1], match[0]), self.page.text)


class Prompts(list[Prompt]):
    """The prompts and skills among some pages, each with a name of its own."""

    def __init__(self, pages: Iterable[Page], names: Names) -> None:
        self._names = names
        self._by_name: dict[str, Prompt] = {}
        for page in (page for page in pages if not page.document.front.unlisted):
            folder, name = posixpath.split(page.route_path)
            own = posixpath.basename(folder) if name.lower() == "skill" else name
            name = base = _slug(page.document.front.name) or _slug(own) or page.kind
            number = 1
            while name in self._by_name:
                number += 1
                name = f"{base}-{number}"
            self._by_name[name] = Prompt(name, page, page.document.front.arguments)
        super().__init__(self._by_name.values())

    def find(self, name: str) -> Prompt:
        """Return the prompt with this name, or the one on the page with this name."""
        pages = self._names.find(name) + self._names.find(f"{name}/SKILL")
        on_page = [prompt for prompt in self if prompt.page in pages]
        if found := self._by_name.get(name) or (on_page[0] if len(on_page) == 1 else None):
            return found
        raise UnknownPrompt(
            f"No prompt or skill is called {shorten(name, 200)!r}. Call listPrompts to see them.",
            suggestions=list(closest(name, self._by_name, 5, least=0.4)),
        )


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFKC", name).lower()).strip("-.")
