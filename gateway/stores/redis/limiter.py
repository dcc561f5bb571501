"""The limiter on Redis, shared by every replica."""

from collections.abc import Sequence
from contextlib import suppress

from limits.storage import RedisStorage

from fanlight.capabilities.definition.rates import Quota, Verdict, Window

from ..memory import MemoryLimiter
from .client import LuaScript, RedisClient, Unavailable

# The moving-window scripts of `limits`, joined so that several windows are checked, taken and
# reported in one atomic round trip, on Redis's clock rather than each replica's.
_TAKE = LuaScript(f"""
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
""")
_NEEDS = (
    *("TIME", "LPUSH LIST-KEY 1", "LLEN LIST-KEY", "LINDEX LIST-KEY 0"),
    *("EXPIRE LIST-KEY 5", "LTRIM LIST-KEY 1 0"),
)


class RedisLimiter:
    """Keeps limits exact across replicas. While Redis is away, this process's windows decide."""

    def __init__(self, url: str, gateway_name: str) -> None:
        self.client = RedisClient(url, gateway_name, "limits", [_TAKE], _NEEDS)
        self._local = MemoryLimiter()

    async def take(self, windows: Sequence[Window], cost: int = 1) -> Verdict:
        keys = list(map(self._key, windows))
        rates = [number for w in windows for number in (w.rate.count, w.rate.seconds)]
        try:
            allowed, *left = await self.client.run_script(_TAKE, keys, cost, *rates)
        except Unavailable:
            return await self._local.take(windows, cost)
        quotas = [Quota(w, max(left[2 * i], 0), left[2 * i + 1]) for i, w in enumerate(windows)]
        self._local.align(quotas)  # So that an outage hands nobody a fresh window.
        return Verdict(bool(allowed), quotas)

    async def give_back(self, windows: Sequence[Window], cost: int) -> None:
        await self._local.give_back(windows, cost)
        with suppress(Unavailable):
            for window in windows:
                await self.client.run("LTRIM", self._key(window), cost, -1)

    def _key(self, window: Window) -> str:
        policy, rate, caller = window
        return self.client.key(f"{policy}:{rate.count}/{rate.seconds}:{caller or ''}")
