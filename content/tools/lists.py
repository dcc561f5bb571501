"""The capabilities that list pages, sources and prompts. A model reads their docstrings."""

from fanlight.capabilities import Context, capability, inject
from fanlight.capabilities.calls.threads import cpu_bound

from ..docs import Docs
from ..failures import UnknownPrompt
from ..pages.cursors import list_part
from . import names, shapes
from .arguments import Name, OptionalText, PageCount
from .shapes import page_of, prompt_of, source_of


@capability(name=names.LIST_PAGES, read_only=True)
@cpu_bound
def list_pages(
    prefix: OptionalText = None,
    cursor: OptionalText = None,
    limit: PageCount = 100,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.PageList:
    """List the documentation's pages in route order, to see what it covers.

    To find a topic, search is quicker. If `nextCursor` is not null there are more pages.

    Args:
        prefix: List only the pages under this route, such as `/guides`.
        cursor: The `nextCursor` of the previous call, with the same prefix.
        limit: The most pages to return.
    """
    pages = docs.snapshot_for(context.caller).under(prefix or "")
    part, next_cursor = list_part(pages, cursor, limit)
    listed = [page_of(page, context.base_url) for page in part]
    return {"pages": listed, "total": len(pages), "nextCursor": next_cursor}


@capability(name=names.LIST_SOURCES, read_only=True)
@cpu_bound
def list_sources(*, docs: Docs = inject(), context: Context = inject()) -> shapes.SourceList:
    """List the sets of documentation that are served, each with its versions and languages.

    To keep to one, pass its `routePath` as `prefix` to search, ask or listPages.
    A package has its `version`, the origin of each of its `parts`, and what is `missing`.
    """
    snapshot = docs.snapshot_for(context.caller)
    return {"sources": [source_of(source, snapshot) for source in snapshot.sources]}


@capability(name=names.LIST_PROMPTS, read_only=True)
@cpu_bound
def list_prompts(*, docs: Docs = inject(), context: Context = inject()) -> shapes.PromptList:
    """List the prompts and skills that come with the documentation. Fetch one with getPrompt."""
    prompts = docs.snapshot_for(context.caller).prompts
    return {"prompts": [prompt_of(prompt, context.base_url) for prompt in prompts]}


@capability(name=names.GET_PROMPT, read_only=True, raises=[UnknownPrompt])
@cpu_bound
def get_prompt(
    slug: Name,
    arguments: dict[str, str] | None = None,
    *,
    docs: Docs = inject(),
    context: Context = inject(),
) -> shapes.PromptText:
    """Fetch the text of a prompt or skill.

    Args:
        slug: A `slug` from listPrompts.
        arguments: Values for the prompt's arguments. Leave it out to get the text with its
            `{{placeholders}}`.
    """
    prompt = docs.snapshot_for(context.caller).prompts.find(slug)
    text = prompt.page.text if arguments is None else prompt.fill(arguments)
    return {**prompt_of(prompt, context.base_url), "text": text}
