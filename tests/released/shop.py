"""An operator's app, as it was written for the release."""

import asyncio
from pathlib import Path
from typing import Annotated

from mcp.types import ImageContent
from pydantic import BaseModel, Field
from starlette.testclient import TestClient

from fanlight.capabilities import (
    Context,
    Failure,
    capability,
    confirm_with_caller,
    contract,
    inject,
)
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.interest import join_interest

KEY = "a-long-key-for-the-shop"
AS_KEY_HOLDER = {"authorization": f"Bearer {KEY}"}
SECRET = "a-secret-that-signs-tokens"
HANDBOOK = Path(__file__).with_name("handbook")
REFUND = {"order": {"id": "A1", "cents": 900}, "cents": 500}


class Order(BaseModel):
    id: str
    cents: int


class NoSuchOrder(Failure, status=404):
    """No order has that id."""

    order_id: Annotated[str, Field(alias="orderId")]


@contract(name="getOrder", read_only=True, raises=[NoSuchOrder])
async def get_order(order_id: str) -> Order:
    """Look up an order.

    Args:
        order_id: The id on the receipt.
    """
    raise NotImplementedError


@get_order.implement
async def find_order(order_id: str) -> Order:
    if order_id != "A1":
        raise NoSuchOrder(order_id=order_id)
    return Order(id="A1", cents=900)


@capability(read_only=True)
def total(prices: list[int], less: Annotated[int, Field(alias="lessCents")] = 0) -> int:
    """Add up prices."""
    return sum(prices) - less


@capability(destructive=True, open_world=True, sandbox=True, approval="Refund {cents} cents?")
async def refund(order: Order, cents: int) -> str:
    """Return money to a customer."""
    return f"refunded {cents} of {order.id}"


@capability(read_only=True, public=False)
async def whoami(context: Context = inject()) -> dict[str, str]:
    """Say who is calling."""
    return {"caller": context.caller.id, "surface": context.surface}


@capability(limit="2/hour", total_limit="3/hour", idempotent=True)
async def reserve() -> str:
    """Hold a kettle."""
    return "held"


@capability(read_only=True, timeout=0.01)
async def stall() -> None:
    """Never finish."""
    await asyncio.Event().wait()


@capability(read_only=True)
async def crash() -> None:
    """Fail in a way that nobody declared."""
    raise KeyError("bug")


@capability(read_only=True)
def photo() -> ImageContent:
    """Show a kettle."""
    return ImageContent(data="a2V0dGxl", mime_type="image/png")


def open_shop(**settings):
    return Gateway(
        "shop",
        capabilities=[find_order, total, refund, whoami, reserve, stall, crash, photo],
        approver=confirm_with_caller,
        settings=Settings(api_keys=[KEY], **settings),
    )


def open_replica(redis_url, **settings):
    """A client of one replica. Its windows are long, so that none ends during a test."""
    policies = ("request_limit", "page_limit", "execute_limit", "execute_total_limit")
    gateway = open_shop(redis_url=redis_url, **dict.fromkeys(policies, "100/hour"), **settings)
    return TestClient(gateway, client=("203.0.113.9", 1))


def open_list(smtp_url, database, daily_cap=1000):
    interest = join_interest(
        smtp_url=smtp_url,
        sender="Shop <hello@shop.example>",
        database=database,
        title="Kettle news",
        daily_cap=daily_cap,
    )
    return Gateway("shop", plugins=[interest], settings=Settings(public_url="https://shop.example"))


gateway = open_shop()
