"""One upstream tool as a capability: its contract, and the limits on each call."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from fanlight.capabilities import Capability, Context, Contract, Failure, inject
from fanlight.capabilities.calls.progress import Progress
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.schemas import encode_json

from ..mcp.passthrough import Block, with_content
from .config.entries import Config
from .config.names import Naming
from .config.rules import Rules
from .connection import Tool, ToolResult, UpstreamCall
from .failures import (
    FAILURES,
    Oversized,
    Rejected,
    SessionLost,
    UpstreamError,
    UpstreamFault,
    UpstreamSessionLost,
    UpstreamTimeout,
    UpstreamTooLarge,
    UpstreamUnavailable,
)
from .schemas import WITH_RESPONSE, JsonInput, JsonOutput
from .supervisor import Supervisor

# The call path has a timeout too. Ours must come first, since it names the upstream.
_MARGIN_SECONDS = 5
_LONGEST_MESSAGE = 2000
_RESPONSE_ADVICE = (
    f"Add `{WITH_RESPONSE}: true` to an HTTP tool to get `{{ status, headers, links, body }}` "
    "in place of the body; `links.next` is the next page's URL, if any. An HTTP error throws "
    "`UpstreamError`, with `status` and `retryAfter`."
)

OnBlocks: TypeAlias = Callable[[Supervisor, Naming, list[Block], Context], Awaitable[None]]


class Projection:
    """Turns one upstream tool into a capability. `on_blocks` gets its results' MCP content."""

    def __init__(
        self,
        config: Config,
        on_blocks: OnBlocks | None,
        supervisor: Supervisor,
        tool: Tool,
        naming: Naming,
        path: tuple[str, str],
    ) -> None:
        self._supervisor, self._tool, self._naming, self._path = supervisor, tool, naming, path
        self._name, self._on_blocks = "_".join(path), on_blocks
        self._upstream, self._policy = supervisor.entry.name, supervisor.entry.policy
        self._secrets = config.secrets
        manual = (supervisor.entry.manual, naming.group)
        names = (f"{naming.group}.{naming.qualified}", naming.original, self._name)
        self._processors = [p for p in config.processors if p.covers(manual, names)]
        self._has_response = tool.is_http and WITH_RESPONSE not in tool.inputs.get("properties", ())

    def capability(self, rules: Rules) -> AnyCapability:
        tool, naming, scrub = self._tool, self._naming, self._secrets.scrub
        group, own = self._path
        is_exact = tool.keeps_to_outputs and not self._processors
        has_sessions = self._supervisor.has_caller_sessions
        # Before its own time starts, a call may wait for a session, and then for a slot.
        waiting = (self._policy.connect_timeout if has_sessions else 0) + self._policy.timeout
        description = scrub(tool.description.strip()) or f"Call {own} on {self._upstream}."
        contract: Contract[..., Any] = Contract(
            name=self._name,
            title=scrub(tool.title),
            description=description,
            input=JsonInput(scrub(tool.inputs), takes_with_response=self._has_response),
            output=JsonOutput(scrub(tool.outputs), is_advisory=not is_exact),
            raises=(*FAILURES, UpstreamSessionLost) if has_sessions else FAILURES,
            read_only=tool.read_only,
            idempotent=tool.idempotent or tool.read_only,
            destructive=tool.destructive and not tool.read_only,
            open_world=tool.open_world,
            deprecated=tool.is_deprecated,
            sandbox=True,
            public=rules.is_public,
            scopes=rules.scopes,
            approval=f"Call {self._name} with {{arguments}}?" if rules.needs_approval else None,
            asks_caller=True,
            timeout=waiting + self._policy.timeout + _MARGIN_SECONDS,
            interruptible=tool.read_only,
            path=self._path,
            aliases=tuple((group, other) for other in sorted(naming.aliases)),
            advice=_RESPONSE_ADVICE if self._has_response else "",
        )
        return Capability(contract, self.call)

    async def call(self, arguments: dict[str, Any], *, context: Context = inject()) -> Any:
        with_response = self._has_response and arguments.pop(WITH_RESPONSE, False)
        try:
            answer = await self._send(arguments, context)
            if answer.blocks and self._on_blocks:
                await self._on_blocks(self._supervisor, self._naming, answer.blocks, context)
            if with_response or answer.is_bare:
                return self._secrets.scrub(answer.response) | {"body": self._result(answer)}
            return self._result(answer)
        except TimeoutError:
            failure: Failure = UpstreamTimeout(
                f"{self._upstream} did not answer in {self._policy.timeout:g} s. "
                "The call may or may not have taken effect.",
                upstream=self._upstream,
            )
        except UpstreamFault as fault:
            failure = self._failure(fault)
        # Raised out here, so that it does not carry the unscrubbed error as its context.
        raise failure

    async def _send(self, arguments: dict[str, Any], context: Context) -> ToolResult:
        def on_progress(made: Progress) -> None:
            context.progress(made.done, made.total, self._secrets.scrub_text(made.message or ""))

        caller, seconds = context.caller, self._policy.timeout
        await self._supervisor.prepare(caller)
        slot = self._supervisor.slots_for(self._tool).take(caller, seconds)
        async with slot, asyncio.timeout(seconds):
            return await self._supervisor.call(
                UpstreamCall(self._tool, arguments, caller, on_progress)
            )

    def _result(self, answer: ToolResult) -> Any:
        if len(encode_json(answer.data)) > self._policy.max_bytes:
            raise Oversized
        data = self._secrets.scrub(answer.data)
        for processor in self._processors:
            data = processor.apply(data)
        # The blocks would still hold what a processor has just taken out.
        if answer.blocks is None or self._processors or not isinstance(data, dict | list | str):
            return data
        return with_content(data, self._secrets.scrub(answer.blocks))

    def _failure(self, fault: UpstreamFault) -> Failure:
        upstream = self._upstream
        text = self._secrets.scrub_text(str(fault)).strip()[:_LONGEST_MESSAGE]
        if isinstance(fault, Rejected):
            advice = "" if fault.wait is None else f" Try again in {fault.wait} s."
            return UpstreamError(
                f"{upstream}: {text}{advice}",
                upstream=upstream,
                status=fault.status,
                retry_after=fault.wait,
            )
        if isinstance(fault, SessionLost):
            return UpstreamSessionLost(
                f"Your session with {upstream} is lost, with all it held: {text.rstrip('.')}. "
                "This call did not run. Your next one goes to a new, empty session.",
                upstream=upstream,
            )
        if isinstance(fault, Oversized):
            return UpstreamTooLarge(
                f"The answer from {upstream} is over {self._policy.max_bytes:,} bytes. "
                "Ask for less at a time.",
                upstream=upstream,
            )
        advice = "Call again later."
        if not (self._tool.read_only or self._tool.idempotent):
            advice = "If the call reached it, it may have taken effect."
        return UpstreamUnavailable(
            f"{upstream} is unavailable: {text.rstrip('.')}. {advice}", upstream=upstream
        )
