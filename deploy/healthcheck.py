"""The image's health check. Usage: python healthcheck.py PID, for the container's first process.

A flag, a variable, a file or the app may have set the port, so this asks Linux where that process
listens, or else its children, as under an init process.
"""

import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

PROC = Path("/proc")
LISTENING = "0A"
LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def sockets_of(pid: str) -> set[str]:
    found = set()
    for descriptor in (PROC / pid / "fd").glob("*"):
        with suppress(OSError):
            found.add(str(descriptor.readlink()))
    return found


def children_of(pid: str) -> Iterator[str]:
    for status in PROC.glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{pid}\n" in status.read_text():
                yield status.parent.name


def addresses_of(pid: str) -> list[tuple[str, int]]:
    own, found = sockets_of(pid), []
    for family, table in (socket.AF_INET, PROC / "net/tcp"), (socket.AF_INET6, PROC / "net/tcp6"):
        for row in table.read_text().splitlines()[1:] if table.exists() else []:
            _, local, _, state, _, _, _, _, _, inode, *_ = row.split()
            if state == LISTENING and f"socket:[{inode}]" in own:
                host, port = local.split(":")
                # The address is written as 32-bit words in the machine's byte order.
                words = struct.iter_unpack(">I", bytes.fromhex(host))
                host = socket.inet_ntop(family, b"".join(struct.pack("=I", *w) for w in words))
                found.append((LOOPBACK.get(host, host), int(port, 16)))
    return found or [address for child in children_of(pid) for address in addresses_of(child)]


def answers(host: str, port: int) -> bool:
    connection = HTTPConnection(host, port, timeout=4)
    try:
        connection.request("GET", "/-/health")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


if not any(answers(*address) for address in addresses_of(sys.argv[1])):
    sys.exit("The gateway does not answer /-/health.")
