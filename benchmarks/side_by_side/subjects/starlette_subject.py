"""A bare Starlette route that does the sum, with no check of any kind."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route


async def add(request: Request) -> JSONResponse:
    body = await request.json()
    return JSONResponse(body["a"] + body["b"])


app = Starlette(routes=[Route("/api/add", add, methods=["POST"])])
