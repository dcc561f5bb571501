"""The gateway that the MCP tests talk to. Handlers report through files, to cross processes."""

import asyncio
import base64
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.types import AudioContent, ImageContent, ResourceLink
from pydantic import BaseModel, Field

from fanlight.capabilities import Failure, capability, confirm_with_caller
from fanlight.gateway import Gateway, Settings

# One red pixel.
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
PNG_TEXT = base64.b64encode(PNG).decode()
KEY = "the-shopkeepers-key"
LONG = "# Terms\n\n" + "Every sale is final.\n\n" * 3000
DOCS = {
    "index.md": "# Shop\n\nWelcome. ![Logo](img/logo.png) See [the prices](prices.csv).\n",
    "img/logo.png": PNG,
    "prices.csv": "tea,3\n",
    "unlinked.txt": "No page refers to this.",
    "terms.md": LONG,
    "guides/returns.md": "# Returns\n\nSend a parcel back within thirty days.\n",
    "guides/café menu.md": "# Café\n\nEspresso only.\n",
    "old/guides.md": "# Old guides\n\nGone.\n",
    **{f"stock/item-{n:03}.md": f"# Item {n}\n\nIn stock.\n" for n in range(120)},
    "prompts/review.md": (
        "---\nkind: prompt\ntitle: Review\ndescription: Review a page.\narguments:\n"
        "  - {name: page, description: What to review}\n  - {name: tone, required: false}\n---\n"
        "Review {{page}}{{tone}}."
    ),
    "skills/wrap/SKILL.md": (
        "---\nname: gift-wrap\ndescription: Wrap a gift.\n---\n"
        "Fold it like ![this](../../img/logo.png)."
    ),
}


class NoSuchOrder(Failure, status=404):
    """No order has that id."""

    order_id: str


class Order(BaseModel):
    id: str
    placed: datetime
    note: str | None = None


class Item(BaseModel):
    kind: Literal["item"] = "item"
    name: str


class Box(BaseModel):
    kind: Literal["box"] = "box"
    holds: list[Annotated["Item | Box", Field(discriminator="kind")]]


@capability(read_only=True, idempotent=True)
async def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@capability(read_only=True, raises=[NoSuchOrder])
async def get_order(order_id: str) -> Order:
    """Fetch one order."""
    if order_id == "crash":
        raise RuntimeError("the password is hunter2")
    if order_id != "A1":
        raise NoSuchOrder(order_id=order_id)
    return Order(id=order_id, placed=datetime(2026, 1, 2, 3, 4, 5))


@capability(read_only=True)
async def pack(box: Box, tags: list[str] | None = None, label: str = "") -> Box:
    """Put the tags and the label in a box."""
    return Box(holds=[*box.holds, *(Item(name=name) for name in [*(tags or []), label] if name)])


@capability(read_only=True)
async def echo(value: Any) -> Any:
    """Give the value back."""
    return value


@capability(read_only=True)
async def logo() -> ImageContent:
    """Show the logo."""
    return ImageContent(data=PNG_TEXT, mime_type="image/png")


@capability(read_only=True)
async def jingle() -> list[str | AudioContent | ResourceLink]:
    """Play the jingle."""
    link = ResourceLink(name="Returns", uri="shop://guides/returns")
    return ["Listen:", AudioContent(data="UklGRg==", mime_type="audio/wav"), link]


@capability(read_only=True)
async def locate(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
) -> str:
    """Name the region."""
    return region


@capability(public=False, read_only=True)
async def takings() -> int:
    """Count the till."""
    return 1200


@capability(limit="2/minute", open_world=True)
async def ring() -> None:
    """Ring the bell."""


@capability(destructive=True, approval="Refund {cents} cents?")
async def refund(journal: Path, cents: int) -> int:
    """Return money to a customer."""
    with journal.open("a") as file:
        file.write(f"{cents}\n")
    return cents


async def _wait_for_latch(folder):
    (folder / "started").touch()
    try:
        while not (folder / "latch").exists():
            await asyncio.sleep(0.01)
    except asyncio.CancelledError:
        (folder / "cancelled").touch()
        raise
    (folder / "finished").touch()


@capability(read_only=True)
async def browse(folder: Path) -> None:
    """Wait for a latch, changing nothing."""
    await _wait_for_latch(folder)


@capability()
async def restock(folder: Path) -> None:
    """Wait for a latch, in the middle of a change."""
    await _wait_for_latch(folder)


@capability()
def chatter() -> str:
    """Use the standard streams in every way."""
    print("from print", end="")
    sys.__stdout__.write("from the real stdout")
    subprocess.run(["sh", "-c", "echo from a child; cat"], check=True)
    return sys.stdin.read()


CAPABILITIES = [add, get_order, pack, echo, logo, jingle, locate, takings, ring, refund]
CAPABILITIES += [browse, restock, chatter]


def build(content=None, capabilities=CAPABILITIES, approver=confirm_with_caller, **settings):
    chosen = {"request_limit": "100000/minute", "no_code_mode": True, "no_watch": True} | settings
    return Gateway(
        "shop",
        capabilities=capabilities,
        content=content,
        approver=approver,
        settings=Settings(**chosen),
    )


gateway = build()
