"""Find the translations that Docusaurus keeps beside a docs folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from fanlight.capabilities.errors import SetupError

from ..text.languages import tag_of
from .scanning import scan
from .source import LocalSource, Source


class Translation(LocalSource):
    """The pages of one locale. Nobody asked for it by name, so it may have none to publish."""

    may_be_empty = True


def translations(sources: Sequence[Source]) -> Iterator[Translation]:
    """Yield a source for each locale in the project of `DOCS`, named as on the site itself."""
    taken = {source.own.name for source in sources}
    for docs in (s for s in sources if isinstance(s, LocalSource) and not s.own.name):
        for locale, folder in _locales(*docs.identity):
            if locale not in taken:
                changes = {"name": locale, "location": folder, "site_url": None}
                found = Translation(
                    docs.own.model_copy(update=changes), docs.settings, docs.progress
                )
                with suppress(SetupError), found.open() as files:
                    if scan(files, ()).pages:
                        yield found


def _locales(docs: Path, project: Path | None) -> Iterator[tuple[str, Path]]:
    docs = docs.resolve()
    for site in (docs.parent, docs.parent / "website") if project and docs.name == "docs" else ():
        if any(site.glob("docusaurus.config.*")):
            for folder in sorted(site.glob("i18n/*/docusaurus-plugin-content-docs/current")):
                locale = folder.parents[1].name
                # A link could lead to files that the project keeps private.
                if tag_of(locale) and folder == folder.resolve() and not (docs / locale).exists():
                    yield locale, folder
