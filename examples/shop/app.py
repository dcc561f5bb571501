"""A small shop. From examples/, run `fanlight serve --app shop.app:gateway`."""

from collections.abc import AsyncIterator

from fanlight.capabilities import capability, confirm_with_caller, inject
from fanlight.gateway import Gateway

from .contracts import NoSuchOrder, Order, Receipt, RefundTooLarge, Status, get_order, refund


class Orders:
    """Stands where a database would."""

    def __init__(self, *orders: Order) -> None:
        self.by_id = {order.id: order for order in orders}

    def get(self, order_id: str) -> Order:
        if order_id not in self.by_id:
            raise NoSuchOrder(order_id=order_id)
        return self.by_id[order_id]


async def open_orders() -> AsyncIterator[Orders]:
    """Open for the gateway's life: connect before the yield, and close after it."""
    yield Orders(Order(id="A1", item="Lamp", cents=4200), Order(id="A2", item="Desk", cents=19900))


@capability(read_only=True)
async def list_orders(status: Status | None = None, *, orders: Orders = inject()) -> list[Order]:
    """List the orders.

    Args:
        status: Keep only the orders in this state.
    """
    return [order for order in orders.by_id.values() if status in (None, order.status)]


@get_order.implement
async def fetch_order(order_id: str, *, orders: Orders = inject()) -> Order:
    return orders.get(order_id)


@refund.implement
async def issue_refund(order_id: str, cents: int, *, orders: Orders = inject()) -> Receipt:
    order = orders.get(order_id)
    if cents > order.cents:
        raise RefundTooLarge(available_cents=order.cents)
    order.cents -= cents
    if order.cents == 0:
        order.status = Status.REFUNDED
    return Receipt(order_id=order_id, cents=cents)


gateway = Gateway(
    "shop",
    capabilities=[list_orders, fetch_order, issue_refund],
    services={Orders: open_orders},
    approver=confirm_with_caller,
)
