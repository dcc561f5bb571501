"""The settings of the docs."""

from pathlib import Path
from typing import Annotated

from pydantic import PositiveInt

from fanlight.capabilities.features.settings import COMMA_SEPARATED, MIB, CommonSettings, Mark


class DocsSettings(CommonSettings):
    """Which docs to serve, and how to search them."""

    docs: Annotated[Path | None, Mark.SOURCE] = None
    """The folder of Markdown to serve."""
    exclude: Annotated[tuple[str, ...], COMMA_SEPARATED] = ()
    """Globs of files in the docs folder to leave out."""
    semantic: bool = False
    """Add embeddings to search (extra: semantic)."""
    semantic_model: str | None = None
    """A Hugging Face name or a local folder, in place of the default embedding model."""
    no_watch: bool = False
    """Do not pick up edits to the docs folder."""
    max_query_chars: PositiveInt = 2000
    """The length of a search query or a question."""
    max_file_bytes: PositiveInt = 10 * MIB
    """The size of a source file; a larger one is skipped."""
