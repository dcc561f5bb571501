"""Read a source into pages. Only the files that have changed since the last build are parsed."""

import hashlib
import secrets
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

from msgspec import msgpack
from msgspec.structs import replace

from fanlight.capabilities.errors import SetupError

from ..formats import format_of
from ..generators.inputs import Inputs, Seen
from ..generators.site import MARKERS, Site
from ..pages.catalog_data import SourcePages
from ..pages.documents import Metadata, metadata_of
from ..pages.navigation import Section, read_navigation
from ..pages.publication import Files, publish
from ..pages.reader import ParsedFile, Reader, ReadingRules
from ..pages.references import Inventory, edited
from ..pages.routes import make_pages
from ..pages.selection import downloads
from ..problems import Attempt, Problem
from ..progress import Progress
from ..sources.folder import Folder
from ..sources.listing import Blocked, Listing
from ..sources.scanning import no_pages, scan
from ..sources.source import Source
from .documents import DocumentWriter
from .parallel import read_files
from .records import BuildState, Report

_READ_TRIES = 5


@dataclass
class Build:
    """The pages of one version of a source, before they are stored."""

    state: BuildState
    pages: SourcePages
    sections: dict[str, Section]
    rules: Seen
    layout: str
    listing: Listing

    @property
    def blocked(self) -> list[Blocked]:
        files = self.state.files.values()
        return [*self.listing.blocked, *(blocked for file in files for blocked in file.blocked)]

    def modified(self, path: str) -> float:
        """Return when a page's file last changed, in seconds since the epoch."""
        path = self.state.files[path].whole or path
        version = self.state.files[path].inputs[path]
        assert version
        return version.stamp.modified_ns / 1e9


class Builder:
    """Makes the next build of a source. It changes `last`, and writes nothing to the store."""

    def __init__(
        self, source: Source, last: Build | None, documents: DocumentWriter, progress: Progress
    ) -> None:
        self._source, self._last = source, last
        self._documents, self._progress = documents, progress
        self._parsed: Files = dict(last.state.files) if last else {}

    def build(self, listing: Listing | None) -> tuple[Build, Folder, str | None]:
        """Return a build with its folder and revision. `listing` is used if it still holds."""
        listed = self._last.state.publication.listed_ignored if self._last else frozenset()
        is_first = True  # Deciding changes the last build, so that it cannot be edited afterwards.
        for tries_left in reversed(range(_READ_TRIES)):
            with self._source.open() as folder:
                if not (listing and listing.has_same_entries(folder.root)):
                    with self._progress.stage("listing files"):
                        listing = scan(folder, MARKERS, listed)
                build = self._edit(folder, listing) if is_first else None
                build, is_first = build or self._decide(folder, listing, listed), False
                listed, listing = build.state.publication.listed_ignored, None
                may_pass = tries_left and not all(file.is_denied for file in build.blocked)
                if not may_pass and _is_one_version(build, folder):
                    return build, folder, self._source.revision
        raise SetupError(f"The docs folder {folder.label} keeps changing as it is read.")

    def _edit(self, folder: Folder, listing: Listing) -> Build | None:
        """Keep every page's route and place if only the text of pages has changed, as is usual."""
        last = self._last
        if not last or last.state.shape != listing.digest(last.state.publication.withheld):
            return None
        if folder.place_in_project != last.pages.place:
            return None
        if not Inputs(folder).still_gives(last.rules):
            return None
        before, publication = last.state.files, last.state.publication
        paths = [path for path, file in before.items() if not file.whole]
        files = self._read(Reader(folder, listing, publication.rules), paths)
        if files.keys() != before.keys():
            return None
        changed = [path for path, file in files.items() if file is not before[path]]
        self._complete(files, changed, publication.withheld)
        # A reference to a label may name any section by its title.
        references = (r for file in _metadata(files) for r in file.references)
        has_labels = any(reference.kind in ("label", "any") for reference in references)
        if not all(_is_text_edit(before[path], files[path], has_labels) for path in changed):
            return None
        state = replace(last.state, files=files)
        return Build(state, last.pages, last.sections, last.rules, last.layout, listing)

    def _decide(self, folder: Folder, listing: Listing, listed: frozenset[str]) -> Build:
        """Decide anew which pages are published, and give each its place."""
        expected = self._last.state.publication.withheld if self._last else {}
        tried = {listed}

        def read(paths: list[str], rules: ReadingRules) -> Files:
            return self._read(Reader(folder, listing, rules), paths)

        while True:
            site = Site(folder, listing.markers)
            publication, files = publish(site, folder, listing, read, expected)
            if publication.listed_ignored in tried:
                break
            tried.add(publication.listed_ignored)
            listing = scan(folder, MARKERS, publication.listed_ignored)
        withheld, mount = publication.withheld, self._source.mount
        _require_pages(folder, listing, files)
        drafts = [files.pop(path) for path in withheld if path in files]
        inventory = self._complete(files, files, withheld)
        navigation = read_navigation(_metadata(files), site, withheld, inventory)
        served = [file.served for file in files.values() if file.served]
        pages, clashes = make_pages(files, self._source, site, navigation, folder.only)
        report = Report(
            # Broken front matter is still a fault when it is what withholds a page.
            faults=[f.problems[0] for f in drafts if f.metadata and f.metadata.front.fault],
            omissions=[*navigation.warnings, *site.inputs.warnings],
            withheld=[Problem(path, None, rule.reason) for path, rule in withheld.items()],
        )
        report = replace(Report.joined([report], mount), clashes=clashes)
        others = sorted(downloads(folder, listing, files).difference(withheld))
        root_links = {link for document in served for link in document.root_links}
        state = BuildState(files, publication, listing.digest(withheld), report)
        if self._last:
            state.unindexed, state.removed = self._last.state.unindexed, self._last.state.removed
        return Build(
            state,
            SourcePages(mount, folder.place_in_project, pages, others, root_links),
            {site.route(f"{path}/").rstrip("/"): s for path, s in navigation.sections.items()},
            site.inputs.seen(),
            secrets.token_hex(8),
            listing,
        )

    def _read(self, reader: Reader, paths: list[str]) -> Files:
        parsed, documents = self._parsed, self._documents
        unread = [p for p in paths if p not in parsed or not reader.is_current(p, parsed[p])]
        with closing(read_files(reader, unread, documents.folder, self._progress)) as results:
            for path, file, encoded in results:
                parsed[path] = file
                if file.metadata:
                    documents.add(file.metadata, encoded)
        return {page: parsed[page] for path in paths for page in (path, *parsed[path].parts)}

    def _complete(self, files: Files, paths: Iterable[str], withheld: Iterable[str]) -> Inventory:
        """Turn these pages' references to other pages into links."""
        inventory = Inventory(_metadata(files), withheld, self._documents.load)
        for file in map(files.__getitem__, paths):
            known, file.completed = file.completed, None
            if file.metadata and inventory.may_edit(file.metadata):
                self._progress.advance(0)
                with Attempt():  # If this fails, the references stay as plain words.
                    document = self._documents.load(file.metadata)
                    if edits := inventory.edits(document):
                        digest = hashlib.sha256(msgpack.encode(edits)).digest()[:16]
                        if not known or known[0] != digest:
                            linked = edited(document, edits)
                            known = digest, metadata_of(linked)
                            self._documents.add(known[1], msgpack.encode(linked))
                        file.completed = known
        return inventory


def _metadata(files: Files) -> list[Metadata]:
    return [file.metadata for file in files.values() if file.metadata]


def _require_pages(folder: Folder, listing: Listing, files: Files) -> None:
    if folder.only and (file := files.get(folder.only)) and not file.metadata:
        causes = [*file.problems, *file.omissions, *(blocked.problem for blocked in file.blocked)]
        cause = causes[0].message.removeprefix("skipped: ")
        raise SetupError(f"{folder.label} cannot be served: {cause}.")
    has_pages = any(file.metadata or file.problems or file.omissions for file in files.values())
    if not (has_pages or listing.pages or any(map(format_of, listing.ignored))):
        raise no_pages(folder, listing)


def _is_text_edit(old: ParsedFile, new: ParsedFile, has_labels: bool) -> bool:
    if old.named != new.named or (old.read_as and bool(old.withheld) != bool(new.withheld)):
        return False  # These decide which other files are served.
    if not (old.metadata and old.served and new.metadata and new.served):
        return not old.metadata and not new.metadata
    if has_labels and old.metadata.outline != new.metadata.outline:
        return False
    pairs = (old.metadata, new.metadata), (old.served, new.served)
    return all(before.differs_only_in_text(after) for before, after in pairs)


def _is_one_version(build: Build, folder: Folder) -> bool:
    """Return whether no file has gone or been replaced since it was read. An edit is neither."""
    listing = later = build.listing
    if not listing.has_same_entries(folder.root):
        later = scan(folder, MARKERS, build.state.publication.listed_ignored)
    reader = Reader(folder, later, ReadingRules({}))
    for file in build.state.files.values():
        for path, seen in file.inputs.items():
            now = reader.stamp(path)
            if (seen and seen.stamp.inode) != (now and now.inode):
                return False
    return later.problems == listing.problems and Inputs(folder).still_gives(build.rules)
