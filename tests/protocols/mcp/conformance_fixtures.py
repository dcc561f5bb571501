"""What the conformance suite expects a server to have, as ordinary capabilities."""

import asyncio
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import uuid4

from mcp.types import (
    AudioContent,
    EmbeddedResource,
    ImageContent,
    TextContent,
    TextResourceContents,
)
from pydantic import BaseModel, Field, create_model

from fanlight.capabilities import Context, Failure, capability, inject, prompt, resource
from fanlight.capabilities.calls.forms import Form
from fanlight.capabilities.calls.registry import Registry
from fanlight.content.docs import Docs

from .shop import PNG, PNG_TEXT, locate

IMAGE = ImageContent(data=PNG_TEXT, mime_type="image/png")
EMBEDDED = EmbeddedResource(
    resource=TextResourceContents(uri="test://embedded", mime_type="text/plain", text="Embedded.")
)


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
    Path(library.settings.docs, f"{uuid4().hex}.md").write_text("---\nkind: prompt\n---\nNew.")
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


def titled(*values):
    return [{"const": value, "title": value.title()} for value in values]


def extra(**keywords):
    return Field(None, json_schema_extra=keywords)


class UserName(BaseModel):
    name: str


class Confirm(BaseModel):
    ok: bool


class Defaults(BaseModel):
    name: str = "John Doe"
    age: int = 30
    score: float = 95.5
    status: Literal["active", "inactive", "pending"] = "active"
    verified: bool = True


Option = Literal["option1", "option2", "option3"]
VALUES = titled("value1", "value2", "value3")


class Choices(BaseModel):
    untitledSingle: Option | None = None
    titledSingle: str = extra(oneOf=VALUES)
    legacyEnum: Literal["opt1", "opt2", "opt3"] = extra(enumNames=["One", "Two", "Three"])
    untitledMulti: list[Option] | None = None
    titledMulti: list[str] = extra(items={"anyOf": VALUES})


def sample(text):
    messages = [{"role": "user", "content": {"type": "text", "text": text}}]
    return {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 9}}


SAMPLE, ROOTS = sample("Hello?"), {"method": "roots/list"}
NAME = Form("Your name?", UserName).request


def form(name, model):
    async def handler(context: Context = inject()) -> str:
        """A fixture."""
        return repr(await context.elicit("Fill this in.", model))

    return capability(name=f"test_{name}")(handler)


def requests(name, *asked):
    async def handler(context: Context = inject()) -> dict[str, Any]:
        """A fixture."""
        return await context.request({each["method"]: each for each in asked})

    return capability(name=f"test_{name}")(handler)


def logs(name):
    async def handler(context: Context = inject()) -> str:
        """A fixture."""
        for step in "started", "working", "done":
            await context.log("info", step)
        return "Done."

    return capability(name=f"test_{name}")(handler)


@capability(name="test_sampling")
async def sampling(prompt: str, context: Context = inject()) -> str:
    """A fixture."""
    return str(await context.request({"reply": sample(prompt)}))


@capability(name="test_elicitation")
async def elicitation(message: str, context: Context = inject()) -> str:
    """A fixture."""
    return repr(await context.elicit(message, create_model("User", username=str, email=str)))


@capability(name="test_input_required_result_multi_round")
async def multi_round(context: Context = inject()) -> str:
    """A fixture."""
    name = await context.elicit("Your name?", UserName)
    return f"{name} {await context.elicit('Your colour?', create_model('Liking', color=str))}"


@capability(name="test_input_required_result_capabilities")
async def with_capabilities(context: Context = inject()) -> dict[str, Any]:
    """A fixture."""
    known = {"elicitation": NAME, "sampling": SAMPLE}
    return await context.request({n: known[n] for n in known if n in context.client_capabilities})


@capability(task=True)
async def multi_input(context: Context = inject()) -> dict[str, Any]:
    """A fixture."""
    return await context.request({"first": NAME, "second": NAME})


@resource("test://static-text")
def text() -> str:
    """A fixture."""
    return "Some text."


@resource("test://watched-resource")
def watched() -> str:
    """A fixture."""
    return "Some text."


@resource("test://static-binary", mime_type="image/png")
def binary() -> bytes:
    """A fixture."""
    return PNG


@resource("test://template/{id}/data")
def template(id: str) -> dict[str, str]:
    """A fixture."""
    return {"id": id}


@prompt(name="test_simple_prompt")
def simple() -> str:
    """A fixture."""
    return "A simple prompt."


@prompt(name="test_prompt_with_arguments")
def with_arguments(arg1: str, arg2: str) -> str:
    """A fixture."""
    return f"{arg1} and {arg2}"


@prompt(name="test_prompt_with_embedded_resource")
def embedding(uri: Annotated[str, Field(alias="resourceUri")]) -> list[EmbeddedResource | str]:
    """A fixture."""
    return [EMBEDDED, f"Process {uri}."]


@prompt(name="test_prompt_with_image")
def image() -> list[ImageContent | str]:
    """A fixture."""
    return [IMAGE, "Describe this."]


@prompt(name="test_input_required_result_prompt")
async def asking(context: Context = inject()) -> str:
    """A fixture."""
    return repr(await context.elicit("In what context?", create_model("Setting", context=str)))


FIXTURES = [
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
    *(logs("tool_with_logging"), logs("logging_tool")),
    *(sampling, elicitation, multi_round, with_capabilities, multi_input),
    *(text, binary, template, watched, simple, with_arguments, embedding, image, asking),
    tool("reconnection", str, "Done."),
    form("elicitation_sep1034_defaults", Defaults),
    form("elicitation_sep1330_enums", Choices),
    form("input_required_result_elicitation", UserName),
    form("input_required_result_request_state", Confirm),
    form("input_required_result_tampered_state", Confirm),
    requests("missing_capability", SAMPLE),
    requests("input_required_result_sampling", SAMPLE),
    requests("input_required_result_list_roots", ROOTS),
    requests("input_required_result_multiple_inputs", NAME, SAMPLE, ROOTS),
    gated("streaming_elicitation"),
    locate,
]
