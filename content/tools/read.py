"""The `read` capability. Its docstring is what a model reads."""

from typing import Annotated

from pydantic import Field

from fanlight.capabilities import Context, capability, inject
from fanlight.capabilities.calls.threads import quick_if

from ..docs import Docs
from ..failures import AmbiguousPage, ResourceNotFound
from . import names, shapes
from .arguments import Name, OptionalText, is_quick
from .locating import locate
from .sections import outline_part, read_part, wanted_span
from .shapes import outline_of, page_of


@capability(name=names.READ, read_only=True, raises=[ResourceNotFound, AmbiguousPage])
@quick_if(is_quick)
def read(
    id: Name,
    section: OptionalText = None,
    cursor: OptionalText = None,
    max_chars: Annotated[int, Field(alias="maxChars", ge=1)] = 40_000,
    origin: Annotated[Name | None, Field(alias="from")] = None,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.PageText:
    """Read a documentation page, or one section of it, as Markdown.

    `outline` lists the page's sections. If `nextCursor` is not null there is more: call again with
    the same id and that cursor. With `outlineTotal`, the outline is cut to fit `maxChars`, and
    starts at this text.

    Args:
        id: The page: an `id` from search, or its route, URL, source path or unique file name. Or a
            link from any reply, or a name such as `flask.abort`; these give just their section.
        section: An anchor or heading from search or `outline`. Gives that section with those
            below it. Leave it out for the whole page.
        cursor: The `nextCursor` of the previous call.
        max_chars: The most characters of text to return.
        origin: The page in which `id` was a relative link.
    """
    page, anchor = locate(docs.snapshot_for(context.caller), id, origin, context)
    section = section or anchor
    text, next_cursor = read_part(page, section, cursor, max_chars)
    start = wanted_span(page, section, cursor)[0] if section else None
    return {
        **page_of(page, context.base_url),
        "kind": page.kind,
        "digest": page.digest,
        "text": text,
        **outline_of(page, outline_part(page, section, cursor, max_chars), start),
        "nextCursor": next_cursor,
    }
