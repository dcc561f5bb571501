"""What a site's `robots.txt` allows."""

from protego import Protego

from fanlight.capabilities.errors import SetupError

from .client import AGENT, Client
from .downloads import Downloads
from .scope import MOST_REDIRECTS, address

_READ_BYTES = 512 * 1024
"""RFC 9309 lets a crawler ignore the rest."""


class Robots:
    """The rules of one origin. If they cannot be had, nothing may be crawled."""

    def __init__(self, origin: str, downloads: Downloads, client: Client) -> None:
        url, body = f"{origin}/robots.txt", b""
        for _ in range(MOST_REDIRECTS):
            resource = downloads.get(url, is_list=True)
            if not resource or url in downloads.failures:
                raise SetupError(f"{url} cannot be fetched: {downloads.failures[url]}")
            if not resource.location:
                body = downloads.body(resource) if resource.digest else b""
                break
            url = resource.location
        self._rules = Protego.parse(body[:_READ_BYTES].decode("utf-8-sig", "replace"))
        self.sitemaps = [*filter(None, (address(link, origin) for link in self._rules.sitemaps))]
        client.pause = max(client.pause, self._rules.crawl_delay(AGENT) or 0)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, AGENT)
