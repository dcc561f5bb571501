"""A gateway whose capabilities ask their callers things. Each notes its steps in `JOURNAL`."""

import asyncio
import os
from pathlib import Path
from typing import Literal

from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import BaseModel, Field

from fanlight.capabilities import Context, Failure, capability, confirm_with_caller, inject
from fanlight.gateway import Gateway, Settings

PIXEL = "iVBORw0KGgo="


class Guest(BaseModel):
    name: str = Field(min_length=2)
    seats: int = 1
    room: Literal["hall", "garden"] | None = None
    vegan: bool = False


class NoRoom(Failure, status=409):
    """There is no room."""


def note(step):
    with Path(os.environ["JOURNAL"]).open("a") as journal:
        print(step, file=journal)


@capability(sandbox=True, raises=[NoRoom], timeout=1)
async def book(context: Context = inject()) -> str:
    """Book a table."""
    note("before")
    try:
        guest = await context.elicit("Who is coming?", Guest)
    except asyncio.CancelledError:
        note("dropped")
        raise
    if guest and guest.seats > 9:
        raise NoRoom
    await asyncio.sleep(0.3 if guest and guest.name == "Slow" else 0)
    note("after")
    return f"{guest.name} x{guest.seats}" if guest else "declined"


@capability(sandbox=True, approval="Book two?")
async def book_two(context: Context = inject()) -> list[str]:
    """Book two tables, through another capability."""
    return [await context.call("book"), await context.call("book")]


@capability(read_only=True)
async def book_more(context: Context = inject()) -> list[str]:
    """Ask, and then make a call that needs approval."""
    await context.elicit("Who is coming?", Guest)
    return await context.call("book_two")


@capability(read_only=True)
async def wait(context: Context = inject()) -> None:
    """Never finish."""
    await context.log("debug", "quiet")
    await context.log("error", {"loud": True}, "desk")
    note("waiting")
    try:
        await asyncio.Event().wait()
    finally:
        note("stopped")


@capability(read_only=True)
def result() -> CallToolResult:
    """Return a whole MCP result."""
    content = [TextContent(text="A dot."), ImageContent(data=PIXEL, mime_type="image/png")]
    return CallToolResult(content=content, structured_content={"dots": 1}, _meta={"x/y": 1})


def build(hooks=(), **settings):
    return Gateway(
        capabilities=[book, book_two, book_more, wait, result],
        approver=confirm_with_caller,
        hooks=hooks,
        settings=Settings(no_rate_limits=True, **settings),
    )


gateway = build()
