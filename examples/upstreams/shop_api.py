"""An ordinary FastAPI service that knows nothing of Fanlight."""

from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import APIKeyHeader
from pydantic import BaseModel


class Order(BaseModel):
    id: str
    item: str
    cents: int
    shipping_cents: int


ORDERS = {"A1": Order(id="A1", item="Brass lantern", cents=4200, shipping_cents=500)}


def check_key(key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]) -> None:
    if key != "example-shop-key":
        raise HTTPException(401, "Wrong key.")


app = FastAPI(title="Shop", dependencies=[Depends(check_key)])


@app.get("/orders/{order_id}", operation_id="getOrder", summary="Fetch one order.")
def get_order(order_id: str) -> Order:
    if order_id not in ORDERS:
        raise HTTPException(404, "No order has that id.")
    return ORDERS[order_id]
