"""The capabilities of code mode: `searchTools` and `execute`."""

from typing import Annotated

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from fanlight.capabilities import Busy, Context, TooLarge, capability, inject
from fanlight.capabilities.contracts import AnyCapability
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.threads import cpu_bound

from . import wire
from .catalogue import describe_execute
from .options import SandboxOptions
from .outcomes import ExecuteError, Execution
from .process import START_SECONDS
from .sandbox import WRITE_SECONDS, Sandbox, open_sandbox
from .toolbox import toolbox_of

__all__ = ["Sandbox", "code_mode_capabilities", "open_sandbox"]


def _respell(language: object) -> object:
    if isinstance(language, str):
        return wire.LANGUAGE_NAMES.get(language.lower(), language)
    return language


Language = Annotated[wire.Language, BeforeValidator(_respell)]


class FoundTool(TypedDict):
    name: str
    description: str
    signature: str


class FoundTools(TypedDict):
    """The best matches first. `total` counts every tool that matched."""

    tools: list[FoundTool]
    total: int


@capability(name="searchTools", read_only=True)
@cpu_bound
def search_tools(
    query: Annotated[str, Field(max_length=2000)] = "",
    limit: Annotated[int, Field(ge=1, le=50)] = 8,
    language: Language = "javascript",
    *,
    context: Context = inject(),
    dispatcher: Dispatcher = inject(),
) -> FoundTools:
    """Find the tools that an `execute` program can call, with their signatures.

    Args:
        query: The job to do, in a few words, or a tool's name. Empty lists the tools in order.
        limit: The most tools to return.
        language: The language of the signatures.
    """
    found = toolbox_of(dispatcher.registry.visible(context.for_program())).finder.find(query)
    tools = [
        FoundTool(
            name=signature.contract.name,
            description=signature.summary,
            signature=signature.python if language == "python" else signature.typescript,
        )
        for signature in found[:limit]
    ]
    return FoundTools(tools=tools, total=len(found))


def code_mode_capabilities(options: SandboxOptions) -> list[AnyCapability]:
    """Both capabilities. They need the `Sandbox` that `open_sandbox(options)` yields."""

    @capability(
        raises=[ExecuteError, Busy, TooLarge],
        limit=options.limit,
        total_limit=options.total_limit,
        # The sandbox keeps its own time: a start, a wait in the queue, the run, and its writes.
        timeout=START_SECONDS + 2 * options.wall_seconds + WRITE_SECONDS + 1,
        interruptible=True,
        describe=lambda visible: describe_execute(toolbox_of(visible), options),
    )
    async def execute(
        code: str,
        language: Language = "javascript",
        *,
        sandbox: Sandbox = inject(),
        context: Context = inject(),
        dispatcher: Dispatcher = inject(),
    ) -> Execution:
        """Run a program that calls the other tools, and get back only what it returns.

        Args:
            code: The body of an async function, such as `return await tools.name({ ... })`.
            language: `javascript`, which takes TypeScript too, or `python`.
        """
        return await sandbox.run(code, language, dispatcher, context)

    return [search_tools, execute]
