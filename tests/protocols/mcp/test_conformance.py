"""The official conformance suite, against a gateway whose fixtures are ordinary capabilities."""

import asyncio
import json
import re
import subprocess
import tomllib
from fnmatch import fnmatch
from pathlib import Path
from uuid import uuid4

import pytest
from mcp.types import (
    AudioContent,
    EmbeddedResource,
    ImageContent,
    TextContent,
    TextResourceContents,
)

from fanlight.capabilities import Context, Failure, capability, confirm_with_caller, inject
from fanlight.capabilities.calls.registry import Registry
from fanlight.content.docs import Docs
from fanlight.gateway import Gateway, Settings
from support.paths import write_files
from support.programs import npm_command
from support.servers import serve_app

from .shop import PNG, PNG_TEXT, locate

EXCEPTIONS = tomllib.loads(Path(__file__).with_name("conformance_exceptions.toml").read_text())
IMAGE = ImageContent(data=PNG_TEXT, mime_type="image/png")
EMBEDDED = EmbeddedResource(
    resource=TextResourceContents(uri="test://embedded", mime_type="text/plain", text="Embedded.")
)


def prompt(text, *arguments):
    return f"---\nkind: prompt\ndescription: A test.\narguments: {list(arguments)}\n---\n{text}"


DOCS = {
    "static-text.md": "A text resource.",
    "static-binary.png": PNG,
    "example-resource.md": "A page to embed.",
    "template/123/data.md": "Data for 123.",
    "test_simple_prompt.md": prompt("A simple prompt."),
    "test_prompt_with_arguments.md": prompt("{{arg1}} and {{arg2}}", "arg1", "arg2"),
    "test_prompt_with_embedded_resource.md": prompt("Process {{resourceUri}}.", "resourceUri"),
    "test_prompt_with_image.md": prompt("Describe ![this](static-binary.png)."),
}


class Intended(Failure):
    """This tool always fails."""


def tool(name, returns, value, **options):
    async def handler() -> returns:
        """A fixture."""
        if isinstance(value, Failure):
            raise value
        return value

    return capability(name=f"test_{name}", raises=[Intended], **options)(handler)


def gated(name):
    return tool(name, str, "Done.", approval="Go ahead?")


@capability(name="test_tool_with_progress")
async def with_progress(context: Context = inject()) -> str:
    """A fixture."""
    for done in 0, 50, 100:
        await context.progress(done, 100)
    return "Done."


@capability(name="test_trigger_tool_change")
async def add_tool(registry: Registry = inject()) -> None:
    """A fixture."""
    registry.update(add=[tool(uuid4().hex, str, "New.")])


@capability(name="test_trigger_prompt_change")
def add_prompt(library: Docs = inject()) -> None:
    """A fixture."""
    Path(library.settings.docs, f"{uuid4().hex}.md").write_text(prompt("A new prompt."))
    library.refresh()


@capability
async def greet(name: str) -> TextContent:
    """A fixture."""
    return TextContent(text=f"Hello, {name}!")


@capability(task=True, interruptible=True)
async def slow_compute(seconds: float = 0, label: str = "") -> str:
    """A fixture."""
    await asyncio.sleep(min(seconds, 0.3) if seconds < 10 else seconds)
    return label


@capability(task=True, raises=[Intended])
async def failing_job() -> None:
    """A fixture."""
    raise Intended


@capability(task=True)
async def protocol_error_job() -> None:
    """A fixture."""
    raise RuntimeError


@capability(task=True, approval="Delete {filename}?")
async def confirm_delete(filename: str = "") -> str:
    """A fixture."""
    return f"Deleted {filename}."


TOOLS = [
    *(with_progress, add_tool, add_prompt, greet),
    *(slow_compute, failing_job, protocol_error_job, confirm_delete),
    tool("simple_text", TextContent, TextContent(text="Some text.")),
    tool("image_content", ImageContent, IMAGE),
    tool("audio_content", AudioContent, AudioContent(data="UklGRg==", mime_type="audio/wav")),
    tool("embedded_resource", EmbeddedResource, EMBEDDED),
    tool(
        "multiple_content_types",
        list[str | ImageContent | EmbeddedResource],
        ["Three kinds:", IMAGE, EMBEDDED],
    ),
    tool("error_handling", None, Intended()),
    tool("logging_tool", str, "Done."),
    gated("streaming_elicitation"),
    gated("input_required_result_elicitation"),
    gated("input_required_result_request_state"),
    gated("input_required_result_tampered_state"),
    locate,
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    gateway = Gateway(
        "test",
        capabilities=TOOLS,
        content=write_files(tmp_path_factory.mktemp("conformance"), DOCS),
        approver=confirm_with_caller,
        settings=Settings(no_rate_limits=True, no_code_mode=True, handler_seconds=5),
    )
    with serve_app(gateway) as base_url:
        yield f"{base_url}/mcp"


@pytest.mark.parametrize(("revision", "scenarios"), [("2026-07-28", 50), ("2025-11-25", 33)])
def test_every_scenario_passes_apart_from_the_listed_exceptions(url, revision, scenarios, tmp_path):
    command = [*npm_command("conformance"), "server", "--url", url, "--requirements", revision]
    done = subprocess.run([*command, "-o", tmp_path], capture_output=True, text=True)
    reports = list(tmp_path.glob("*/checks.json"))
    assert len(reports) == scenarios, done.stdout + done.stderr

    faults = {
        f"{scenario_of(report)}:{check['id']}": check.get("errorMessage")
        for report in reports
        for check in json.loads(report.read_text())
        if check["status"] in ("FAILURE", "WARNING")
    }
    excused = [pattern for group in EXCEPTIONS.values() for pattern in group.get(revision, [])]
    unexpected = {name: why for name, why in faults.items() if not covered(name, excused)}
    stale = [pattern for pattern in excused if not any(covered(name, [pattern]) for name in faults)]
    assert (unexpected, stale) == ({}, [])


def scenario_of(report):
    return re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", report.parent.name)[1]


def covered(name, patterns):
    return any(fnmatch(name, p if ":" in p else f"{p}:*") for p in patterns)
