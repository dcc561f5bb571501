"""Time programs in process: a line of `{code, runs}` in, a line of `{result, ms}` entries out."""

import json
import sys
import time
from collections.abc import Awaitable, Callable


async def drive(execute: Callable[[str], Awaitable[object]]) -> None:
    for line in sys.stdin:
        order, runs = json.loads(line), []
        for _ in range(order["runs"]):
            started = time.perf_counter()
            result = await execute(order["code"])
            runs.append({"result": result, "ms": (time.perf_counter() - started) * 1000})
        print(json.dumps(runs), flush=True)
