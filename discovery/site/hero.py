"""A landing page's hero, with plain texts and with links that are safe to follow."""

import re
from dataclasses import replace
from urllib.parse import quote

from fanlight.content.formats.markdown.front_keys import Hero, HeroItem
from fanlight.content.formats.markdown.plain import inline_text
from fanlight.content.pages.assets import asset_route
from fanlight.content.pages.links import anchors_of, bare_link, leads_elsewhere, split_target
from fanlight.content.pages.page import Page
from fanlight.content.store.snapshot import Snapshot

_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)


def hero_of(snapshot: Snapshot, page: Page, prefix: str) -> Hero | None:
    """Return a page's hero. A link in it that leads to no page, file or site is left empty."""
    if (hero := page.document.front.hero) is None:
        return None

    def address(written: str) -> str:
        if not written or leads_elsewhere(written):
            return written
        link = bare_link(written)
        target, fragment = snapshot.resolver.resolve(page, link), split_target(link)[1]
        if isinstance(target, Page):
            anchor = anchors_of(target).find(fragment)
            return prefix + target.html_path + (f"#{quote(anchor)}" if anchor else "")
        route = asset_route(target or "")
        return prefix + quote(route) if snapshot.file_at(route) else ""

    def shown(written: HeroItem) -> HeroItem:
        # An icon is an emoji, or else the name of one that only its own theme has.
        icon = "" if (icon := _plain(written.icon)).isascii() else icon
        return HeroItem(_plain(written.title), address(written.link), _plain(written.details), icon)

    return replace(
        hero,
        name=_plain(hero.name),
        text=_plain(hero.text),
        tagline=_plain(hero.tagline),
        image=address(hero.image),
        actions=tuple(map(shown, hero.actions)),
        features=tuple(map(shown, hero.features)),
    )


def _plain(text: str) -> str:
    return inline_text(_LINE_BREAK.sub(" ", text))
