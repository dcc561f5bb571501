"""The limiter and the store on Redis, shared by every replica."""

import hashlib
import math
from collections.abc import Sequence

from limits.storage import RedisStorage

from fanlight.capabilities import Busy
from fanlight.capabilities.rates import Quota, Verdict, Window

from .link import Link, Unreachable
from .memory import MemoryLimiter

# The moving-window scripts of `limits`, joined so that several windows are checked, taken and
# reported in one atomic round trip, on Redis's clock rather than each replica's.
_TAKE = f"""
local function inspect(KEYS, ARGV) {RedisStorage.SCRIPT_MOVING_WINDOW.decode()} end
local function acquire(KEYS, ARGV) {RedisStorage.SCRIPT_ACQUIRE_MOVING_WINDOW.decode()} end
local clock = redis.call('time')
local now, cost = clock[1] + clock[2] / 1e6, tonumber(ARGV[1])
local reply = {{1}}
for i, key in ipairs(KEYS) do
    local count, seconds = tonumber(ARGV[2 * i]), tonumber(ARGV[2 * i + 1])
    local state = inspect({{key}}, {{now - seconds, redis.call('llen', key)}}) or {{now, 0}}
    local blocking, used = state[1], state[2]
    if used + cost > count then
        reply[1] = 0
        blocking = cost <= count and redis.call('lindex', key, count - cost) or now
    end
    reply[2 * i] = count - used
    reply[2 * i + 1] = math.min(math.ceil(blocking + seconds - now), seconds)
end
if reply[1] == 1 then
    for i, key in ipairs(KEYS) do
        local used = ARGV[2 * i] - reply[2 * i]
        acquire({{key}}, {{now, ARGV[2 * i], ARGV[2 * i + 1], cost}})
        redis.call('ltrim', key, 0, used + cost - 1)
        reply[2 * i] = reply[2 * i] - cost
    end
end
return reply
"""
_TAKE_SHA = hashlib.sha1(_TAKE.encode(), usedforsecurity=False).hexdigest()


def _namespace(gateway_name: str, part: str) -> str:
    return f"fanlight:v1:{gateway_name}:{part}"


class RedisLimiter:
    """Exact across replicas. While Redis is away, this process's own windows decide."""

    def __init__(self, url: str, gateway_name: str) -> None:
        load = ("SCRIPT", "LOAD", _TAKE)
        self.link = Link(url, _namespace(gateway_name, "limits"), on_connect=[load])
        self._local = MemoryLimiter()

    async def take(self, windows: Sequence[Window], cost: int = 1) -> Verdict:
        keys = [
            f"{self.link.name}:{policy}:{rate.count}/{rate.seconds}:{caller or ''}"
            for policy, rate, caller in windows
        ]
        rates = [number for w in windows for number in (w.rate.count, w.rate.seconds)]
        try:
            allowed, *left = await self.link.run(
                "EVALSHA", _TAKE_SHA, len(keys), *keys, cost, *rates
            )
        except Unreachable:
            return await self._local.take(windows, cost)
        quotas = [Quota(w, max(left[2 * i], 0), left[2 * i + 1]) for i, w in enumerate(windows)]
        self._local.align(quotas)  # So that an outage hands nobody a fresh window.
        return Verdict(bool(allowed), quotas)


class RedisStore:
    """Has its own link, so that large values never delay the limiter."""

    def __init__(self, url: str, gateway_name: str, limiter_link: Link) -> None:
        name = _namespace(gateway_name, "store")
        # A Redis that is too old for this command is then reported at the start.
        self.link = Link(url, name, on_connect=[("GETDEL", f"{name}:heartbeat")])
        self._limiter_link = limiter_link

    async def get(self, key: str) -> bytes | None:
        return await self._run("GET", key)

    async def set(self, key: str, value: bytes, seconds: float) -> None:
        await self._run("SET", key, value, "PX", math.ceil(seconds * 1000))

    async def setdefault(self, key: str, value: bytes) -> bytes:
        while (kept := await self.get(key)) is None:
            await self._run("SET", key, value, "NX")
        return kept

    async def pop(self, key: str) -> bytes | None:
        return await self._run("GETDEL", key)

    async def _run(self, verb: str, key: str, *rest: str | bytes | int) -> bytes | None:
        try:
            # A request that has just waited for the limiter in vain must not wait a second time.
            if not self._limiter_link.is_up:
                raise Unreachable
            reply = await self.link.run(verb, f"{self.link.name}:{key}", *rest)
        except Unreachable:
            message = "This needs the gateway's shared store, which is away. Try again shortly."
            raise Busy(message, retry_after=2) from None
        return reply if isinstance(reply, bytes) else None
