"""Connect to a host by whichever of its addresses answers first, which uvloop cannot."""

import asyncio
import socket
from itertools import chain, zip_longest
from typing import Any

# How long an address gets before the next is tried beside it, as RFC 8305 advises.
_HEAD_START_SECONDS = 0.25


async def dial(host: str, port: int) -> socket.socket:
    """It raises the last address's `OSError` if none answers."""
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    first_family = [entry for entry in found if entry[0] == found[0][0]]
    others = [entry for entry in found if entry not in first_family]
    untried = [entry for entry in chain(*zip_longest(first_family, others)) if entry]
    attempts: set[asyncio.Task[socket.socket]] = set()
    try:
        while True:
            if untried:
                family, *_, address = untried.pop(0)
                attempts.add(asyncio.create_task(_attempt(family, address)))
            ended, _ = await asyncio.wait(
                attempts,
                timeout=_HEAD_START_SECONDS if untried else None,
                return_when=asyncio.FIRST_COMPLETED,
            )
            for attempt in ended:
                attempts.remove(attempt)
                if not attempt.exception() or not (attempts or untried):
                    return attempt.result()
    finally:
        for attempt in attempts:
            if not attempt.cancel() and not attempt.exception():
                attempt.result().close()


async def _attempt(family: socket.AddressFamily, address: Any) -> socket.socket:
    connection = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(connection, address)
    except BaseException:
        connection.close()
        raise
    return connection
