"""Crawl a site, and replace its copy unless the crawl has plainly gone wrong."""

from fanlight.capabilities.errors import SetupError

from ...progress import Progress
from ...settings import DocsSettings
from .client import Client
from .crawl import Crawl
from .downloads import Downloads
from .mirror import Mirror
from .state import State

_REASONS_SHOWN = 8


def refresh(
    start: str,
    mirror: Mirror,
    state: State,
    client: Client,
    settings: DocsSettings,
    progress: Progress,
) -> None:
    """Bring the copy and the state up to date. Raise `SetupError` if any page may be stale."""
    downloads = Downloads(client, mirror.bodies, state.resources, settings.max_file_bytes)
    crawl = Crawl(start, client, downloads, progress, settings.max_site_pages)
    crawl.run()
    urls, left_out = crawl.pages.published_urls(), _summary(crawl.left_out)
    if not urls:
        raise SetupError(f"it gives no page ({left_out or 'its address leads nowhere'})")
    lost = [url for file, url in mirror.published_urls().items() if file not in urls]
    if len(urls) == 1 and len(lost) > 1 and not crawl.has_withdrawn(lost[-1]):
        raise SetupError("it gives one page in place of all, as a sign-in or an outage would")
    mirror.publish(crawl.texts(), urls)
    state.resources, state.left_out = downloads.resources, left_out
    if client.given_up:
        raise SetupError(client.given_up)
    if stale := downloads.stale:
        raise SetupError(f"{stale[0]} cannot be fetched: {downloads.failures[stale[0]]}")


def _summary(left_out: dict[str, list[str]]) -> str:
    reasons = sorted(left_out.items(), key=lambda pair: -len(pair[1]))[:_REASONS_SHOWN]
    return "; ".join(
        f"{urls[0]}{f' and {len(urls) - 1:,} more' * (len(urls) > 1)}: {reason}"
        for reason, urls in reasons
    )
