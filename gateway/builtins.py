"""The built-in capabilities, switched on by the settings and added as any plugin is."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from fanlight.content.capabilities import content_capabilities
from fanlight.content.library import ContentOptions, Library, open_library
from fanlight.discovery.routes import is_reserved
from fanlight.protocols.a2a.endpoint import A2aEndpoint
from fanlight.protocols.codemode.capabilities import Sandbox, code_mode_capabilities, open_sandbox
from fanlight.protocols.codemode.options import SandboxOptions
from fanlight.protocols.mcp.endpoint import McpEndpoint
from fanlight.protocols.rest.endpoint import RestEndpoint
from fanlight.protocols.rpc import RpcEndpoint

from .errors import SetupError
from .http.paths import OPENAPI
from .plugins import Plugin
from .settings import Settings


def builtin_plugins(settings: Settings, *, one_shot: bool) -> Iterator[Plugin]:
    """A one-shot command needs no file watcher and no warm workers."""
    if settings.docs is not None:
        content = content_options(settings, one_shot=one_shot)
        yield Plugin(
            capabilities=content_capabilities(content),
            services={Library: partial(open_library, content)},
        )
    if settings.upstreams is not None:
        yield _upstreams(settings.upstreams)
    if settings.interest is not None:
        from .interest.plugin import interest_plugin

        yield interest_plugin(settings.interest)
    if not settings.no_code_mode:
        sandbox = _sandbox_options(settings, prewarm=not one_shot)
        yield Plugin(
            capabilities=code_mode_capabilities(sandbox),
            services={Sandbox: partial(open_sandbox, sandbox)},
        )


def content_options(settings: Settings, *, one_shot: bool) -> ContentOptions:
    assert settings.docs is not None
    return ContentOptions(
        root=settings.docs.expanduser(),
        name=settings.name,
        exclude=settings.exclude,
        semantic=settings.semantic,
        semantic_model=settings.semantic_model,
        cache_dir=settings.cache_dir,
        watch=not (one_shot or settings.no_watch),
        one_shot=one_shot,
        max_file_bytes=settings.max_file_bytes,
        max_query_chars=settings.max_query_chars,
        is_reserved=_is_shadowed,
    )


def _upstreams(file: Path) -> Plugin:
    from fanlight.protocols.upstreams.config import UpstreamConfigError, load_config

    try:
        config = load_config(file.expanduser())
    except UpstreamConfigError as error:
        raise SetupError(str(error)) from None
    # Only now is the extra known to be installed.
    from fanlight.protocols.upstreams.service import Upstreams, open_upstreams

    return Plugin(services={Upstreams: partial(open_upstreams, config)})


def _is_shadowed(route: str) -> bool:
    protocols = (RestEndpoint, McpEndpoint, A2aEndpoint, RpcEndpoint)
    is_protocol = any(protocol.claims(route) for protocol in protocols)
    return is_protocol or route == OPENAPI or route.startswith("/-/") or is_reserved(route)


def _sandbox_options(settings: Settings, *, prewarm: bool) -> SandboxOptions:
    return SandboxOptions(
        workers=settings.sandbox_workers,
        queue=settings.sandbox_queue,
        code_bytes=settings.program_code_bytes,
        wall_seconds=settings.program_wall_seconds,
        cpu_seconds=settings.program_cpu_seconds,
        memory_bytes=settings.program_memory_bytes,
        tool_calls=settings.program_tool_calls,
        concurrent_calls=settings.program_concurrent_calls,
        result_bytes=settings.program_result_bytes,
        log_bytes=settings.program_log_bytes,
        limit=settings.execute_limit,
        total_limit=settings.execute_total_limit,
        prewarm=prewarm,
        cache_dir=settings.cache_dir,
    )
