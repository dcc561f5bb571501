"""What the shop offers. This module loads no server code, so clients can import it too."""

from enum import StrEnum

from pydantic import BaseModel, PositiveInt

from fanlight.capabilities import Failure, contract


class Status(StrEnum):
    PAID = "paid"
    REFUNDED = "refunded"


class Order(BaseModel):
    id: str
    item: str
    cents: int
    status: Status = Status.PAID


class Receipt(BaseModel):
    order_id: str
    cents: int


class NoSuchOrder(Failure, status=404):
    """No order has that id."""

    order_id: str


class RefundTooLarge(Failure):
    """A refund cannot exceed what is left of the payment."""

    available_cents: int


@contract(read_only=True, raises=[NoSuchOrder])
async def get_order(order_id: str) -> Order:
    """Fetch one order.

    Args:
        order_id: An id such as "A1".
    """
    raise NotImplementedError


@contract(
    destructive=True,
    approval="Refund {cents} cents on {order_id}?",
    raises=[NoSuchOrder, RefundTooLarge],
    limit="5/minute",
)
async def refund(order_id: str, cents: PositiveInt) -> Receipt:
    """Return money to a customer."""
    raise NotImplementedError
