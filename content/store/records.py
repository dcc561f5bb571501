"""What a store records of its source, besides the documents and the index."""

from collections.abc import Iterable

from msgspec import Struct

from ..generators.inputs import Seen
from ..pages.navigation import Section
from ..pages.publication import Files, Publication
from ..problems import Problem
from ..sources.listing import Blocked, Stamp


class Report(Struct):
    """What `fanlight check` and the log say of one source."""

    faults: list[Problem] = []
    omissions: list[Problem] = []
    """What is left out although nothing is broken."""
    warnings: list[Problem] = []
    """What may be missing or misread, although no file is at fault."""
    withheld: list[Problem] = []
    """Each file, and each passage with its line, that is not published."""
    clashes: list[Problem] = []
    """The files that wanted another's route."""

    @classmethod
    def joined(cls, reports: Iterable["Report"], mount: str = "") -> "Report":
        """Join reports, with each problem once and with `mount` in front of its file."""
        whole = cls()
        for report in reports:
            for name in cls.__struct_fields__:
                getattr(whole, name).extend(p.under(mount) for p in getattr(report, name))
        return cls(*(list(dict.fromkeys(getattr(whole, name))) for name in cls.__struct_fields__))


class Freshness(Struct):
    """All that a build depended on. While it holds, the source need not be read again."""

    revision: str | None
    listing: str
    """The digest of the folder's listing."""
    listed_ignored: frozenset[str]
    included: dict[str, Stamp | None]
    """The files that pages looked for, and that the listing has no stamp for."""
    rules: Seen
    blocked: list[Blocked]
    """The pages and included files that the system would not read."""
    has_crashes: bool


class Summary(Struct):
    """The small part of a store, which every process holds."""

    build: str
    """A random name for this state of the store."""
    layout: str
    """A random name that outlasts any edit that changes only the text of pages."""
    digest: str
    """A digest of all that is served, which is the same on every machine."""
    titles_digest: str
    """A digest of the pages' routes, titles and descriptions."""
    freshness: Freshness
    report: Report
    is_complete: bool
    """Whether no file is left out because the system failed to read it."""
    unread: list[str]
    """The files and folders that the system would not read, for whatever reason."""
    page_count: int
    sections: dict[str, Section]
    generators: dict[str, str | None]
    configs: dict[str, Stamp]
    skills: dict[str, dict[str, Stamp]]


class BuildState(Struct):
    """What only the next build needs, so that it reads again no more than has changed."""

    files: Files
    """The published pages."""
    publication: Publication
    shape: str
    """The digest of the listing, without the stamps of the published pages."""
    report: Report
    """What was found in deciding and placing, and not in any one file."""
    unindexed: dict[int, Problem] = {}
    """The pages that the index could not take, by their keys."""
    removed: int = 0
    """How many pages have left the index since it was written afresh."""
