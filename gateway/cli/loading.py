"""Find the gateway that a command line describes."""

import asyncio
import importlib
import signal
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.settings import Mark

from ..app import Gateway
from ..runtime import Runtime, open_runtime
from ..settings.loading import load_settings
from ..settings.model import Settings, marked
from ..starting import GRACE_SECONDS, loading
from .flags import Parser


def load_gateway(flags: Mapping[str, Any]) -> Gateway:
    if app := _named_app(flags):
        return app.with_settings(flags)
    return Gateway(settings=Settings.model_construct(**flags))


def app_fields(words: list[str]) -> dict[str, FieldInfo]:
    """Return the settings that are added by the plugins of the app that a command line names."""
    flags = vars(Parser("", "", ["app"], add_help=False).parse_known_args(words)[0])
    app = _named_app(flags)
    return app.definition.plugin_fields if app else {}


def has_source(gateway: Gateway) -> bool:
    return any(getattr(gateway.settings, name) for name in marked(Mark.SOURCE))


def require_source(gateway: Gateway, example: str) -> None:
    if not has_source(gateway):
        raise SetupError(
            f"Nothing to serve. Name a folder ({example}), a git URL, --app or --upstreams."
        )


@asynccontextmanager
async def without_http(gateway: Gateway, *, one_shot: bool) -> AsyncIterator[Mapping[Any, Any]]:
    """Open the gateway's services. What they print goes to standard error.

    Only one command waits for the docs. A server on stdio loads them as it answers.
    """
    stack = AsyncExitStack()
    try:
        with redirect_stdout(sys.stderr):
            definition = gateway.definition
            runtime = await open_runtime(definition, stack, one_shot=one_shot, early=not one_shot)
        if not one_shot:
            await stack.enter_async_context(_in_background(runtime))
        yield runtime.services
    finally:
        with redirect_stdout(sys.stderr):
            await stack.aclose()


@asynccontextmanager
async def _in_background(runtime: Runtime) -> AsyncIterator[None]:
    """Load during the block, which a failure cancels."""
    block = asyncio.current_task()
    assert block
    async with loading(runtime, lambda: None, block.cancel) as load:
        _stop_before_exit(load)
        await asyncio.wait([load], timeout=GRACE_SECONDS)
        yield


def _stop_before_exit(load: "asyncio.Task[None]") -> None:
    """Hold SIGTERM back until the load has stopped, so that it leaves no git running."""

    def stop() -> None:
        load.add_done_callback(lambda _: signal.raise_signal(signal.SIGTERM))
        load.cancel()

    loop = load.get_loop()
    usual = signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(stop))
    load.add_done_callback(lambda _: signal.signal(signal.SIGTERM, usual))


def _named_app(flags: Mapping[str, Any]) -> Gateway | None:
    reference = load_settings(flags, others=None).app
    return _import(reference) if reference else None


def _import(reference: str) -> Gateway:
    location, _, attribute = reference.rpartition(":")
    if not location or not attribute:
        raise SetupError(f"--app takes module:attribute, such as shop:gateway, not {reference!r}.")
    # An MCP client starts commands in a folder of its own choosing, so a file's path works too.
    path = Path(location)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), location)
    sys.path.insert(0, str(folder.resolve()))
    try:
        with redirect_stdout(sys.stderr):
            module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The app's own import is at fault, and its traceback says where.
        raise SetupError(f"--app: there is no module {name!r} in {folder.resolve()}.") from None
    gateway = getattr(module, attribute, None)
    if not isinstance(gateway, Gateway):
        found = [key for key, value in vars(module).items() if isinstance(value, Gateway)]
        advice = f" Did you mean {location}:{found[0]}?" if found else ""
        raise SetupError(f"--app: {reference} is not a Gateway.{advice}")
    return gateway
