"""The capabilities of code mode: `searchTools` and `execute`."""

from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from fanlight.capabilities import Busy, Context, TooLarge, capability, inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.threads import cpu_bound
from fanlight.capabilities.definition.contracts import AnyCapability

from . import wire
from .catalogue.descriptions import describe_execute
from .catalogue.results import USUAL_LIMIT, FoundTools
from .catalogue.search import ToolSearch
from .catalogue.toolbox import toolbox_of
from .names import EXECUTE, SEARCH_TOOLS
from .sandbox.outcomes import ExecuteError, Execution, ExecutionOutput
from .sandbox.service import Sandbox, asks_to_pause, longest_run
from .settings import CodeModeSettings


def _respell(language: object) -> object:
    if isinstance(language, str):
        return wire.LANGUAGE_NAMES.get(language.lower(), language)
    return language


Language = Annotated[wire.Language, BeforeValidator(_respell)]


@capability(name=SEARCH_TOOLS, read_only=True)
@cpu_bound
def search_tools(
    query: Annotated[str, Field(max_length=2000)] = "",
    limit: Annotated[int, Field(ge=1, le=50)] = USUAL_LIMIT,
    language: Language = "javascript",
    offset: Annotated[int, Field(ge=0)] = 0,
    *,
    context: Context = inject(),
    dispatcher: Dispatcher = inject(),
    search: ToolSearch = inject(),
) -> FoundTools:
    """Find the tools that an `execute` program can call, with their signatures.

    A long signature is `cut`. Search for a tool's name to get all of it.

    Args:
        query: The job to do, in a few words, or a tool's name. Empty lists the tools in order.
        limit: The most tools to give signatures for. The next ones are named in `more`.
        language: The language of the signatures.
        offset: How many matches to skip.
    """
    toolbox = toolbox_of(dispatcher.registry.visible(context.for_program()))
    return search.search(toolbox, query, language, context, limit=limit, offset=offset)


def code_mode_capabilities(settings: CodeModeSettings) -> list[AnyCapability]:
    """Make `searchTools` and `execute`, with the limits of these settings."""

    @capability(
        name=EXECUTE,
        raises=[ExecuteError, Busy, TooLarge],
        limit=settings.execute_limit,
        total_limit=settings.execute_total_limit,
        timeout=longest_run(settings),  # The sandbox keeps its own time.
        interruptible=True,
        describe=lambda visible: describe_execute(toolbox_of(visible), settings),
    )
    async def execute(
        code: str,
        language: Language = "javascript",
        pause: bool = False,
        timeout: Annotated[float, Field(gt=0)] | None = None,
        *,
        sandbox: Sandbox = inject(),
        context: Context = inject(),
    ) -> Execution:
        """Run a program that calls the other tools, and get back only what it returns.

        Args:
            code: The body of an async function, such as `return await tools.name({ ... })`.
            language: `javascript`, which takes TypeScript too, or `python`.
            pause: Stop at a call that needs approval or input, ask the user, and then go on.
            timeout: Seconds that it may run. More than the usual limit needs a key or a token.
        """
        return await sandbox.run(code, language, context, pause=pause, seconds=timeout)

    output = ExecutionOutput(EXECUTE, Execution)
    contract = replace(
        execute.contract,
        output=output,
        runs_programs=True,
        may_pause=asks_to_pause,
        signed_in_limits=settings.signed_in_limits,
    )
    return [search_tools, contract.implement(execute.handler)]
