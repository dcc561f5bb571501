"""The store on Redis, shared by every replica."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from fanlight.capabilities import Busy, Caller
from fanlight.capabilities.calls.ports import Share

from ..shares import USUAL_MEMORY, holders_of, no_room, room_for
from .client import LuaScript, RedisClient, Unavailable

# Keeps the accounts that `MemoryStore` keeps. Given only a key, it frees that key's room. Given a
# room too, it takes it and returns the keys to delete, or returns 0 if there is none to be had.
# The accounts are "name<tab>value" members of one sorted set, so Redis keeps or loses them whole.
_ACCOUNT = LuaScript(r"""
local accounts = KEYS[1]
local key, now, expiry, may_drop, pool, holder, size, pool_limit, holder_limit, crowded_limit =
    unpack(ARGV)

local function least(name)
    local from, to = '[' .. name .. '\t', '(' .. name .. '\n'
    local member = redis.call('zrangebylex', accounts, from, to, 'limit', 0, 1)[1]
    return member and member:sub(#name + 2)
end
local function put(name, value) redis.call('zadd', accounts, 0, name .. '\t' .. value) end
local function cut(name, value) redis.call('zrem', accounts, name .. '\t' .. value) end
local function used(group) return tonumber(least('used ' .. group) or 0) end

-- An entry starts with its expiry, so the least in a group is the oldest.
local function is_live(entry) return tonumber(entry:match('%d+')) > tonumber(now) end
local function book(entry, sign)
    local size, pool, holder, key = entry:match('^%d+\t(%d+)\t(.-)\t(.-)\t(.*)')
    local write = sign > 0 and put or cut
    write('key ' .. key, entry)
    for _, group in ipairs({pool, holder}) do
        write(group, entry)
        local before = used(group)
        local after = before + sign * size
        cut('used ' .. group, before)
        if after > 0 then put('used ' .. group, after) end
    end
    return key
end

local replaced = least('key ' .. key)
if replaced then book(replaced, -1) end
if not pool then return {} end

for _ = 1, 100 do
    local oldest = least(pool)
    if not oldest or is_live(oldest) then break end
    book(oldest, -1)
end
may_drop = may_drop == '1'
if not may_drop and used(pool) > pool_limit / 2 then holder_limit = crowded_limit end
local dropped = {}
for _, bound in ipairs({{holder, holder_limit}, {pool, pool_limit}}) do
    local group, limit = bound[1], tonumber(bound[2])
    while used(group) > 0 and used(group) + size > limit do
        local oldest = least(group)
        if not is_live(oldest) then
            book(oldest, -1)
        elseif may_drop then
            table.insert(dropped, book(oldest, -1))
        else
            if replaced then book(replaced, 1) end
            return 0
        end
    end
end
book(table.concat({expiry, size, pool, holder, key}, '\t'), 1)
if redis.call('pttl', accounts) < expiry - now then
    redis.call('pexpire', accounts, expiry - now)
end
return dropped
""")
_SWAP = LuaScript("""
return (redis.call('get', KEYS[1]) or '') == ARGV[1] and redis.call('set', KEYS[1], ARGV[2]) and 1
""")
_APPEND = LuaScript("""
redis.call('lpush', KEYS[1], ARGV[1])
redis.call('ltrim', KEYS[1], 0, ARGV[2] - 1)
""")
# LRANGE would need one more permission than the limiter's lists do.
_READ_LIST = LuaScript("""
local values = {}
for n = 1, ARGV[2] do values[n] = redis.call('lindex', KEYS[1], ARGV[1] + n - 1) or nil end
return values
""")
# Runs one command, and names the server that ran it. `run_id` differs between servers and changes
# with a restart. `master_replid2` changes when the same process is promoted, as in a failback.
_WITH_SERVER = LuaScript(r"""
local run = assert(redis.call('info', 'server'):match('run_id:(%w+)'), 'INFO has no run_id')
local promotion = redis.call('info', 'replication'):match('master_replid2:(%w+)') or ''
return {redis.call(ARGV[1], KEYS[1]), run .. promotion}
""")
_SLICE = 100
"""How much of a list is read at once. Redis does nothing else meanwhile."""
_NEEDS = (
    *("GET KEY", "GETDEL KEY", "DEL KEY", "ZADD SET-KEY 0 a", "ZRANGEBYLEX SET-KEY - +"),
    *("PEXPIRE SET-KEY 5000", "PTTL SET-KEY", "ZREM SET-KEY a", "INFO server"),
)


class RedisStore:
    """Keeps values in Redis, with its own client so that large ones never delay the limiter."""

    def __init__(self, url: str, gateway_name: str, limiter_client: RedisClient) -> None:
        scripts = [_ACCOUNT, _SWAP, _APPEND, _READ_LIST, _WITH_SERVER]
        self.client = RedisClient(url, gateway_name, "store", scripts, _NEEDS)
        self._limiter_client = limiter_client
        # The limiter is busier, so it is the first to learn that a server has failed.
        limiter_client.on_problem = self.client.check_soon

    async def get(self, key: str) -> bytes | None:
        return await self.run("GET", key)

    async def set(self, key: str, value: bytes, seconds: float, share: Share) -> None:
        room = room_for(value, share, self.client.max_memory or USUAL_MEMORY)
        now, lifetime = int(time.time() * 1000), math.ceil(seconds * 1000)
        dropped = await self._account(key, now, now + lifetime, int(share.may_drop), *room)
        if not isinstance(dropped, list):
            raise no_room(share)
        deletions = (self.run("DEL", old.decode()) for old in dropped)
        await asyncio.gather(*deletions, self.run("SET", key, value, "PX", lifetime))

    async def setdefault(self, key: str, value: bytes, seconds: float | None = None) -> bytes:
        expiry = ("PX", math.ceil(seconds * 1000)) if seconds else ()
        while (kept := await self.get(key)) is None:
            await self.run("SET", key, value, "NX", *expiry)
        return kept

    async def swap(self, key: str, old: bytes | None, new: bytes) -> bool:
        with self._or_busy():
            return bool(
                await self.client.run_script(_SWAP, [self.client.key(key)], old or b"", new)
            )

    async def append(self, key: str, value: bytes, most: int) -> None:
        with self._or_busy():
            await self.client.run_script(_APPEND, [self.client.key(key)], value, most)

    async def read_list(self, key: str) -> list[bytes]:
        keys, values = [self.client.key(key)], list[bytes]()
        with self._or_busy():
            while part := await self.client.run_script(_READ_LIST, keys, len(values), _SLICE):
                values += part
        return values[::-1]

    async def pop(self, key: str) -> bytes | None:
        value = await self.run("GETDEL", key)
        if value is not None:
            await self.free_room(key)
        return value

    async def free_room(self, key: str) -> None:
        with suppress(Busy):  # The room is freed anyway when the value would have expired.
            await self._account(key)

    async def with_server(self, verb: str, key: str) -> tuple[bytes | None, bytes]:
        """Return a command's reply, and the identity of the server that gave it."""
        with self._or_busy():
            reply, server = await self.client.run_script(_WITH_SERVER, [self.client.key(key)], verb)
        return reply or None, server

    async def keys(self, kind: str, caller: Caller) -> list[str]:
        entries: list[list[str]] = []
        for holder in holders_of(kind, caller):
            with self._or_busy():
                span = f"[{holder}\t", f"({holder}\n"
                members = await self.client.run("ZRANGEBYLEX", self.client.key("shares"), *span)
            entries += (member.decode().split("\t", 5)[1:] for member in cast(list[bytes], members))
        return [entry[-1] for entry in sorted(entries, reverse=True)]

    async def run(self, verb: str, key: str, *rest: str | bytes | int) -> bytes | None:
        with self._or_busy():
            reply = await self.client.run(verb, self.client.key(key), *rest)
        return reply if isinstance(reply, bytes) else None

    async def _account(self, key: str, *room: str | int) -> object:
        with self._or_busy():
            return await self.client.run_script(_ACCOUNT, [self.client.key("shares")], key, *room)

    @contextmanager
    def _or_busy(self) -> Iterator[None]:
        try:
            # A request that has just waited for the limiter in vain must not wait a second time.
            if not self._limiter_client.is_reachable:
                raise Unavailable
            yield
        except Unavailable:
            message = "This needs the gateway's shared store, which is away. Try again shortly."
            raise Busy(message, retry_after=2) from None
