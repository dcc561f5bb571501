"""One upstream tool as a capability: its contract, and the limits on each call."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from typing import Any, TypeAlias

from fanlight.capabilities import Busy, Capability, Context, Contract, Failure, inject
from fanlight.capabilities.calls.progress import Progress
from fanlight.capabilities.definition.content import CONTENT, Block, with_content
from fanlight.capabilities.definition.contracts import AnyCapability, AnyContract
from fanlight.capabilities.definition.rates import Limits
from fanlight.capabilities.schemas import encode_json
from fanlight.content.failures import ResourceNotFound

from .config.names import Naming
from .config.placeholders import Unfit
from .config.rules import Rules
from .connection import Tool, ToolResult, UpstreamCall
from .downstream import Downstream
from .failures import (
    FAILURES,
    ConnectionRequired,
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
from .schemas import WITH_RESPONSE, JsonInput, JsonOutput, check_form
from .senders import Sender
from .supervisor import Supervisor

# The call path has a timeout too. Ours must come first, since it names the upstream.
_MARGIN_SECONDS = 5
_SIGN_IN_SECONDS = 30
_NOT_FOUND = (-32002, -32602)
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
        on_blocks: OnBlocks | None,
        supervisor: Supervisor,
        tool: Tool,
        naming: Naming,
        path: tuple[str, ...],
    ) -> None:
        self._supervisor, self._tool, self._naming, self._path = supervisor, tool, naming, path
        self._name, self._on_blocks = "_".join(path), on_blocks
        entry, old = naming.entry, naming.unshaped
        self._upstream, self._policy, self._secrets = entry.name, entry.policy, entry.scope.secrets
        manual = (entry.manual, old.group, naming.group)
        names = (
            f"{old.group}.{old.qualified}",
            old.original,
            old.usual_name,
            naming.preferred,
            self._name,
        )
        self._processors = [p for p in entry.processors if p.covers(manual, names)]
        self._reads = getattr(tool.target, "uri", None) is not None
        self._has_response = tool.is_http and WITH_RESPONSE not in tool.inputs.get("properties", ())

    def capability(self, rules: Rules) -> AnyCapability:
        return Capability(self.contract(rules), self.call)

    def contract(self, rules: Rules) -> AnyContract:
        tool, naming, scrub, policy = self._tool, self._naming, self._secrets.scrub, self._policy
        *group, own = self._path
        is_exact = tool.keeps_to_outputs and not self._processors
        has_sessions = self._supervisor.has_caller_sessions
        # Before its own time starts, a call may wait for a token, a session, and then a slot.
        waiting = (policy.connect_timeout if has_sessions else 0) + policy.timeout
        waiting += _SIGN_IN_SECONDS + policy.connect_timeout if policy.sign_in else 0
        # A tool's own name comes before a wildcard.
        described = sorted(
            (p for p in policy.describe if naming.matches(p, self._name)), key=_is_wide
        )
        text = policy.describe[described[0]] if described else tool.description
        description = scrub(text.strip()) or f"Call {own} on {self._upstream}."
        raises = (
            *FAILURES,
            *[UpstreamSessionLost] * has_sessions,
            *[ResourceNotFound] * self._reads,
        )
        return Contract(
            name=self._name,
            title=scrub(tool.title),
            icons=tuple(scrub(list(tool.icons))),
            meta=scrub(tool.meta),
            description=description,
            input=JsonInput(scrub(tool.inputs), takes_with_response=self._has_response),
            output=JsonOutput(scrub(tool.outputs), is_advisory=not is_exact),
            raises=(*raises, ConnectionRequired) if policy.sign_in == "connect" else raises,
            read_only=tool.read_only,
            idempotent=tool.idempotent or tool.read_only,
            destructive=tool.destructive and not tool.read_only,
            open_world=tool.open_world,
            deprecated=tool.is_deprecated,
            sandbox=True,
            public=rules.is_public,
            scopes=rules.scopes,
            approval=f"Call {self._name} with {{arguments}}?" if rules.needs_approval else None,
            approvers=tuple(sorted({*policy.approvers})) if rules.needs_approval else (),
            asks_caller=True,
            limits=Limits(rules.limits),
            upstream=self._upstream,
            upstream_address=naming.entry.address,
            upstream_name=naming.original,
            old_name=naming.unshaped.usual_name,
            unsent=(UpstreamSessionLost, ConnectionRequired, Busy),
            timeout=waiting + self._policy.timeout + _MARGIN_SECONDS,
            interruptible=tool.read_only,
            path=self._path,
            aliases=tuple((*group, other) for other in sorted(naming.aliases)),
            advice=_RESPONSE_ADVICE if self._has_response else "",
        )

    async def call(self, arguments: dict[str, Any], *, context: Context = inject()) -> Any:
        with_response = self._has_response and arguments.pop(WITH_RESPONSE, False)
        async with self.as_caller(context) as sender:
            answer = sender.scrub_result(await self._send(arguments, context, sender))
            if answer.blocks and self._on_blocks:
                await self._on_blocks(self._supervisor, self._naming, answer.blocks, context)
            if with_response or answer.is_bare:
                return self._secrets.scrub(answer.response) | {"body": self._result(answer)}
            return self._result(answer)

    @asynccontextmanager
    async def as_caller(self, context: Context) -> AsyncIterator[Sender]:
        """Send as this caller during a block, in its own session, and explain any fault."""
        sender, error = Sender(context.caller), None
        try:
            with self._supervisor.calls:
                sender = await self._supervisor.sender_for(context.caller, context.base_url)
                sender.client = context.peer.capabilities
                with sender.sending():
                    await self._supervisor.prepare(sender)
                    yield sender
        except (TimeoutError, UpstreamFault, Unfit) as raised:
            error = sender.refusal or raised
        if error:
            failure = error if isinstance(error, Failure) else self._failure(error, sender)
            if (
                isinstance(error, Rejected)
                and (error.blocks or error.meta)
                and not self._processors
            ):
                extra = self._secrets.scrub(sender.scrub([error.blocks, error.meta]))
                vars(failure)[CONTENT] = with_content({}, *extra)
            raise failure from None

    async def _send(
        self, arguments: dict[str, Any], context: Context, sender: Sender
    ) -> ToolResult:
        def on_progress(made: Progress) -> None:
            context.progress(made.done, made.total, self._secrets.scrub_text(made.message or ""))

        def scrub(data: Any) -> Any:
            return self._secrets.scrub(sender.scrub(data))

        caller, seconds = context.caller, self._policy.timeout
        slot = self._supervisor.slots_for(self._tool).take(caller, seconds)
        is_process = bool(getattr(self._naming.entry.target, "command", None))
        downstream = Downstream(context, scrub, check_form, is_process=is_process)
        assert context.current, "a handler's context has its call"
        try:
            async with slot, asyncio.timeout(seconds) as deadline:
                with context.current.excusing_questions(deadline), closing(downstream):
                    call = UpstreamCall(self._tool, arguments, caller, on_progress, downstream)
                    return await self._supervisor.call(call)
        except Rejected as rejection:
            raise downstream.refusal or rejection from None

    def _result(self, answer: ToolResult) -> Any:
        if len(encode_json(answer.data)) > self._policy.max_bytes:
            raise Oversized
        data = self._secrets.scrub(answer.data)
        for processor in self._processors:
            data = processor.apply(data)
        # The blocks would still hold what a processor has just taken out.
        if answer.blocks is None or self._processors or not isinstance(data, dict | list | str):
            return data
        return with_content(data, *self._secrets.scrub([answer.blocks, answer.meta]))

    def _failure(self, fault: Exception, sender: Sender) -> Failure:
        upstream = self._upstream
        text = self._secrets.scrub_text(sender.scrub(str(fault))).strip()[:_LONGEST_MESSAGE]
        if isinstance(fault, TimeoutError):
            return UpstreamTimeout(
                f"{upstream} did not answer in {self._policy.timeout:g} s. "
                "The call may or may not have taken effect.",
                upstream=upstream,
            )
        if isinstance(fault, Unfit):
            return UpstreamError(f"{upstream} was not called: {text}.", upstream=upstream)
        if isinstance(fault, Rejected) and self._reads and fault.rpc_code in _NOT_FOUND:
            return ResourceNotFound(f"{upstream}: {text}", suggestions=[])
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


def _is_wide(pattern: str) -> bool:
    return "*" in pattern or pattern.startswith("@")
