"""Turn the location of an index into its storage."""

from pathlib import Path

from ..progress import Progress
from ..settings import DocsSettings, needing_extra
from .folder import FolderStorage
from .storage import Storage


def storage_at(
    location: Path | str, settings: DocsSettings, progress: Progress, scratch: Path | None = None
) -> Storage:
    """`scratch` is where a remote one may keep files. By default, that is the system's choice."""
    if isinstance(location, Path):
        return FolderStorage(location, progress)
    with needing_extra("opensearch", "An index in OpenSearch"):
        from .opensearch.storage import ClusterStorage
    return ClusterStorage(location, settings, progress, scratch)
