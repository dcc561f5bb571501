"""A worker's life: prepare an engine, run one program on it, and repeat."""

import gc
import json
import socket
from pathlib import Path

from .. import wire
from ..fences import unfenced
from . import watchdog
from .engine import ProgramError
from .host import Channel, Engine, Host, SteppedHost
from .javascript import JavaScript


def main(channel: int, cache: str, limits: wire.Limits) -> None:
    watchdog.start()
    gateway = Channel(socket.socket(fileno=channel))
    engines: dict[wire.Language, Engine] = {"javascript": JavaScript(limits, Path(cache))}
    gc.freeze()
    watchdog.lower_priority()
    gateway.send(wire.READY)
    while True:
        program = gateway.next_program()
        gateway.send(wire.TAKEN)
        gateway.flush()
        program["code"], labelled = unfenced(program["code"])
        language = labelled or program["language"]
        if language not in engines:
            from .python import Python  # Loaded by the first program that needs it.

            engines["python"] = Python(limits)
        engine = engines[language]
        seconds, start = program["seconds"], program["start"]
        host = (
            SteppedHost(gateway, limits, seconds, start["date"])
            if start
            else Host(gateway, limits, seconds)
        )
        gateway.send(wire.DONE, 0, _run(engine, program, host))
        gateway.flush()
        engine.prepare()


def _run(engine: Engine, program: wire.Program, host: Host) -> bytes:
    try:
        with watchdog.cpu_limit(host.limits["cpu_seconds"], engine.interrupt):
            engine.run(program, host)
    except ProgramError as error:
        fault = error.fault._replace(message=error.fault.message[:2000])
        return json.dumps(fault, ensure_ascii=False).encode(errors="replace")
    return b""
