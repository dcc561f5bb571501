"""The gateway that these tests talk to, in a thread or as `--app shop:gateway`."""

import asyncio
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, StrictInt

from fanlight.capabilities import Failure, capability, confirm_with_caller
from fanlight.gateway import Gateway, Settings

DOCS = {
    "index.md": "# Shop\n\nA manual for the shop.\n",
    "certificates.md": (
        "# Certificates\n\nTo trust a private certificate, set `SSL_CERT_FILE` to its path.\n"
    ),
    "shipping.md": "# Shipping\n\nParcels leave the warehouse every weekday morning.\n",
}

events = Counter()


class NoSuchOrder(Failure, status=404):
    """No order has that id."""

    order_id: str


@capability(read_only=True)
async def add(a: StrictInt, b: StrictInt = 0) -> dict[str, int]:
    """Add two integers."""
    return {"sum": a + b}


@capability(read_only=True)
async def echo(value: Any) -> Any:
    """Return the value."""
    return value


@capability(read_only=True, raises=[NoSuchOrder])
async def get_order(order_id: str) -> str:
    """Fetch one order."""
    if order_id == "crash":
        raise RuntimeError("the password is hunter2")
    raise NoSuchOrder(order_id=order_id)


@capability(destructive=True, approval="Refund {cents} cents on {order_id}?")
async def refund(order_id: str, cents: PositiveInt) -> dict[str, int]:
    """Return money to a customer."""
    events[order_id] += 1
    await asyncio.sleep(0.01)
    return {"refunded": cents}


@capability(read_only=True)
async def count(event: str) -> int:
    """How often this process has seen an event."""
    return events[event]


@capability(read_only=True)
async def wait(until: str = "never") -> str:
    """Wait for a file to exist."""
    try:
        while not Path(until).exists():
            await asyncio.sleep(0.02)
    except asyncio.CancelledError:
        events[f"stopped {until}"] += 1
        raise
    return "over"


@capability
async def write(until: str) -> str:
    """Change something once a file exists."""
    return await wait(until)


@capability(read_only=True, public=False)
async def ledger() -> str:
    """For key holders."""
    return "balanced"


@capability(read_only=True, limit="1/minute")
async def scarce() -> str:
    """Once a minute."""
    return "yours"


@capability(approval="Ring the bell?", limit="1/second")
async def ring() -> str:
    """Gated and limited."""
    return "rung"


def build(content=None, approver=confirm_with_caller, **settings):
    return Gateway(
        "shop",
        capabilities=[add, echo, get_order, refund, count, wait, write, ledger, scarce, ring],
        content=content,
        approver=approver,
        settings=Settings(request_limit="100000/minute", no_watch=True, **settings),
    )


gateway = build()
