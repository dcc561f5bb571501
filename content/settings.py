"""The settings of the docs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from fanlight.capabilities.definition.contracts import checked_scope
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.settings import (
    COMMA_SEPARATED,
    MIB,
    CommonSettings,
    Mark,
    web_url,
)

GIT_URL = re.compile(r"(?:https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:")
_SOURCE_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}(?:/[A-Za-z0-9][\w.-]{0,63}){0,3}", re.ASCII)


def _location(value: Path | str) -> Path | str:
    """Keep a git URL or `kind:name` as text, and make anything else a path."""
    if isinstance(value, str) and not GIT_URL.match(value):
        # The second form is a URL without its scheme, whose token an error would quote.
        if re.match(r"[\w+]{2,}://|(?!pypi:|npm:|installed:)[^/\\:]+:[^/\\]+@", value):
            raise ValueError("a git URL starts with https://, ssh:// or file://")
        return value if re.match(r"[a-z]{2,}:", value) else Path(value)
    return value


def index_location(value: Path | str) -> Path | str:
    """Keep a cluster's URL as text, and make anything else a path."""
    if isinstance(value, str) and re.match(r"opensearch\+https?://", value):
        return value
    if not value or re.match(r"[\w+]{2,}:/", str(value)):
        raise ValueError("write a folder, or opensearch+http(s)://HOST:PORT/NAME")
    return Path(value)


def _source_name(name: str) -> str:
    if not _SOURCE_NAME.fullmatch(name):
        raise ValueError("a name has letters, digits, dots, _ and -, with / before a version")
    return name


def _site_url(text: str) -> str:
    return text if web_url(text) and "{path}" in text else web_url(text)


def _key(key: SecretStr | None) -> SecretStr | None:
    text = key.get_secret_value().strip() if key else ""
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a key is one line of ASCII")
    return SecretStr(text) if text else None


Location: TypeAlias = Annotated[Path | str, AfterValidator(_location)]
SiteUrl: TypeAlias = Annotated[str, AfterValidator(_site_url)]
SourceName: TypeAlias = Annotated[str, AfterValidator(_source_name)]
Scope: TypeAlias = Annotated[str, AfterValidator(checked_scope)]
WebUrl: TypeAlias = Annotated[str, AfterValidator(web_url)]
Key: TypeAlias = Annotated[SecretStr | None, AfterValidator(_key), Mark.NO_FLAG]


class SourceSettings(BaseModel):
    """One of several folders or repositories."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: SourceName
    location: Location
    folder: str | None = None
    project: Path | None = None
    site_url: SiteUrl | None = None
    exclude: Annotated[tuple[str, ...], COMMA_SEPARATED] = ()
    scopes: Annotated[tuple[Scope, ...], COMMA_SEPARATED] = ()
    """A caller needs all of them. For anyone else, the source does not exist."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        name, _, location = value.partition("=")
        if not location:
            raise ValueError("write NAME=LOCATION, such as api=./api/docs")
        return {"name": name.strip(), "location": location.strip()}


def overlap(name: str, other: str) -> bool:
    """Return whether two sources' names are the same, or one lies under the other."""
    first, second = f"{name.lower()}/", f"{other.lower()}/"
    return first.startswith(second) or second.startswith(first)


def _apart(sources: tuple[SourceSettings, ...]) -> tuple[SourceSettings, ...]:
    for first, second in combinations((source.name.lower() for source in sources), 2):
        if overlap(first, second):
            raise ValueError(f"two sources would be served under /{min(first, second)}")
    return sources


def _lower(value: object) -> object:
    return value.lower().lstrip(".") if isinstance(value, str) else value


_Format: TypeAlias = Annotated[
    Literal["md", "rst", "adoc", "ipynb", "html", "pdf", "openapi"], BeforeValidator(_lower)
]


class SemanticSettings(CommonSettings):
    """Says whether pages and tools are also found by their meaning."""

    semantic: bool = False
    """Add embeddings to search (extra: semantic)."""
    semantic_model: str | None = None
    """A Hugging Face name or a local folder, in place of the default embedding model."""
    semantic_url: WebUrl | None = None
    """An OpenAI-compatible address that embeds with semantic_model (extra: model)."""
    semantic_key: Key = None
    """The key for semantic_url."""
    semantic_queries_per_day: PositiveInt = 100_000
    """The queries sent to semantic_url in any 24 hours. Past them, search is lexical."""

    @property
    def is_semantic(self) -> bool:
        return self.semantic or bool(self.semantic_url)

    @model_validator(mode="after")
    def _names_its_embedder(self) -> Self:
        if self.semantic_url and not self.semantic_model:
            raise ValueError(
                "semantic_url needs semantic_model, the name that it knows the model by"
            )
        return self


class ModelSettings(CommonSettings):
    """Says which language model, if any, writes the answers."""

    model: Annotated[str, Field(min_length=1)] | None = None
    """The language model that writes ask's answers (extra: model)."""
    model_url: WebUrl | None = None
    """Its OpenAI-compatible address, such as http://127.0.0.1:11434/v1."""
    model_key: Key = None
    """The key for model_url."""
    model_tokens_per_day: PositiveInt = 5_000_000
    """The tokens that it may read and write in any 24 hours. Past them, ask quotes."""
    model_seconds: PositiveFloat = 30
    """How long it has for one answer."""
    model_chars: Annotated[int, Field(ge=1000, le=200_000)] = 32_000
    """The characters of passages that it gets with a question."""
    model_lookups: Annotated[int, Field(ge=0, le=10)] = 3
    """How often it may search, grep or read for one answer; 0 suits a model with no tools."""

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.model and not self.model_url:
            raise ValueError("model needs model_url, such as http://127.0.0.1:11434/v1")
        return self


class DocsSettings(ModelSettings, SemanticSettings):
    """Which docs to serve, and how to search them."""

    docs: Annotated[Location | None, Mark.SOURCE] = None
    """The docs to serve: a folder, a file, a git URL, a site, pypi:NAME or npm:NAME."""
    sources: Annotated[
        tuple[SourceSettings, ...],
        COMMA_SEPARATED,
        AfterValidator(_apart),
        Mark.SOURCE,
        Mark.REPEATED,
    ] = ()
    """NAME=LOCATION: more docs to serve under /NAME. Repeat it for each."""
    deps: Annotated[Path | None, Mark.SOURCE] = None
    """A Python or npm project, each of whose installed dependencies is served under /NAME."""
    package_docs: Literal["installed", "registry", "repository"] = "repository"
    """How far to look for a package's docs: installed, registry or repository."""
    editable_sources: Annotated[bool, Mark.SOURCE] = False
    """Let callers with the scope `sources` add and remove public sources while it runs."""
    index: Annotated[Annotated[Path | str, AfterValidator(index_location)] | None, Mark.SOURCE] = (
        None
    )
    """The folder or cluster that `fanlight index` built, to serve in place of any sources."""
    index_password: Annotated[SecretStr | None, Mark.NO_FLAG] = None
    """The password of the user that the cluster's URL names."""
    index_ca_file: Path | None = None
    """The certificates that the cluster's own is checked against, in place of the public ones."""
    index_seconds: PositiveFloat = 5
    """How long the cluster has to answer a gateway."""
    project: Path | None = None
    """The project that holds the docs folder, for includes and API source. It adds no pages."""
    formats: Annotated[tuple[_Format, ...], COMMA_SEPARATED] = ()
    """Any of md, rst, adoc, ipynb, html, pdf and openapi. By default the first four, else html."""
    site_url: SiteUrl | None = None
    """Where the docs are already published, for answers to cite."""
    refresh_seconds: NonNegativeFloat = 300
    """How often repositories and sites are fetched; 0 is only at the start."""
    exclude: Annotated[tuple[str, ...], COMMA_SEPARATED] = ()
    """Globs of files in the docs folder to leave out."""
    drafts: bool = False
    """Also serve what the site generator withholds, for an author's preview."""
    question_log: Path | None = None
    """A file in which to keep the questions that are asked, for the insights and `gaps`."""
    feedback: bool = False
    """Let readers and agents say whether a page or an answer helped, for the insights."""
    no_watch: bool = False
    """Do not pick up edits to the docs folder."""
    max_query_chars: PositiveInt = 2000
    """The length of a search query or a question."""
    max_file_bytes: PositiveInt = 10 * MIB
    """The size of a source file; a larger one is skipped."""
    max_site_pages: PositiveInt = 5000
    """The pages that are taken from a published site."""

    @property
    def has_docs(self) -> bool:
        others = self.sources or self.deps or self.editable_sources or self.index
        return bool(self.docs is not None or others)

    @model_validator(mode="after")
    def _keeps_an_index_as_built(self) -> Self:
        if self.index and self.editable_sources:
            raise ValueError(
                "an index is served as it was built, so editable_sources cannot be set"
            )
        return self


@contextmanager
def needing_extra(extra: str, subject: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SetupError(
            f"{subject} needs the `{extra}` extra ({error}). In Fanlight's folder, run: "
            f"pip install '.[{extra}]'"
        ) from None
