"""A typed client of the shop. From examples/, run `python -m shop.client http://127.0.0.1:8000`."""

import asyncio
import sys

from fanlight.capabilities import ApprovalRequired
from fanlight.protocols.client import Client

from .contracts import NoSuchOrder, get_order, refund


async def main(url: str) -> None:
    async with Client(url) as shop:
        order = await shop.call(get_order, order_id="A1")
        print(order.item, order.cents)

        try:
            await shop.call(get_order, order_id="Z9")
        except NoSuchOrder as failure:
            print("missing:", failure.order_id)

        try:
            await shop.call(refund, order_id="A1", cents=200)
        except ApprovalRequired as asked:
            approved = shop.with_approval(asked.approval_token)
            receipt = await approved.call(refund, order_id="A1", cents=200)
            print(asked.prompt, "Refunded", receipt.cents)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
