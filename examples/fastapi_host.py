"""The shop inside a FastAPI app. From examples/, run `uvicorn fastapi_host:app`."""

from fastapi import FastAPI
from shop.app import gateway

app = FastAPI()
gateway.install(app, prefix="/agents")


@app.get("/")
def home() -> dict[str, str]:
    return {"shop": "open"}
