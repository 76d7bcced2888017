"""The store on Redis or Redis Cluster. A record is one hash, so it expires, is evicted and is deleted whole."""

import asyncio
import logging
import time
from collections.abc import Mapping
from itertools import chain
from typing import Any

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import OutOfMemoryError, RedisClusterException, RedisError

from qcuegraph.errors import BadSetting, StoreUnavailable
from qcuegraph.store.base import RECORD_ID, Key, new_record_id

LAYOUT = "qcuegraph:v1"
TIMEOUT_S = 0.7  # so that a silent Redis costs a request less than a second
MIN_BYTES_PER_S = 10 << 20  # the slowest transfer of a large value that is waited for
MAX_QUICK_READ_BYTES = 1 << 20  # a larger read gets more time, in a second call
PAUSE_S = 1.0  # after a failure, calls fail at once for this long
MAX_CONNECTIONS = 64
REDIS_ERRORS = (RedisError, RedisClusterException, OSError)

# ARGV[1] is the time to live. Each script is atomic, and touches one key.
_SET = """
local function set_fields(from)
  for i = from, #ARGV, 2 do
    if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[1], ARGV[i])
    else redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
  end
  redis.call('EXPIRE', KEYS[1], ARGV[1])
end
"""
_READ = f"""
local size = 0
for i = 2, #ARGV do size = size + redis.call('HSTRLEN', KEYS[1], ARGV[i]) end
redis.call('EXPIRE', KEYS[1], ARGV[1])
if size > {MAX_QUICK_READ_BYTES} then return size end
return redis.call('HMGET', KEYS[1], unpack(ARGV, 2))
"""
_CREATE = f"""{_SET}
redis.call('HSETNX', KEYS[1], '{RECORD_ID}', ARGV[2])
set_fields(3)
return redis.call('HGET', KEYS[1], '{RECORD_ID}')
"""
_UPDATE = f"""{_SET}
if redis.call('HGET', KEYS[1], '{RECORD_ID}') ~= ARGV[2] then return 0 end
set_fields(3)
return 1
"""
_CLAIM = f"""
local record_id, owner, owned_until = unpack(redis.call('HMGET', KEYS[1], '{RECORD_ID}', 'owner', 'owned_until'))
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
if not record_id or (owner ~= ARGV[2] and now < (tonumber(owned_until) or 0)) then return 0 end
redis.call('HSET', KEYS[1], 'owner', ARGV[2], 'owned_until', string.format('%.3f', now + ARGV[3]))
redis.call('EXPIRE', KEYS[1], ARGV[1])
return 1
"""

log = logging.getLogger(__name__)


def redis_key(key: Key) -> str:
    return f"{key.tenant}:{LAYOUT}:{key.document}"


class RedisStore:
    """A `Store` that replicas and workers share. A Redis that is down or hung is soon reported as such."""

    def __init__(self, url: str, ttl_s: int) -> None:
        """`redis+cluster://` and `rediss+cluster://` name a node of a cluster."""
        scheme, rest = url.split("://", 1)
        client: Any = RedisCluster if scheme.endswith("+cluster") else Redis
        try:
            self._redis = client.from_url(
                f"{scheme.removesuffix('+cluster')}://{rest}",
                retry=Retry(NoBackoff(), 1),  # once, for a pooled connection that has since been closed
                socket_connect_timeout=TIMEOUT_S,
                socket_timeout=None,
            )
        except (ValueError, RedisClusterException):
            raise BadSetting("QCUEGRAPH_REDIS_URL: expected redis://[user:password@]host[:port][/database]") from None
        self._ttl_s = ttl_s
        self._connections = asyncio.Semaphore(MAX_CONNECTIONS)
        self._paused_until = 0.0

    async def read(self, key: Key, *names: str) -> list[bytes | None]:
        found = await self._script(_READ, key, *names)
        if isinstance(found, int):  # too large to arrive within the usual time
            found = await self._call("HMGET", redis_key(key), *names, size=found)
        return list(found)

    async def create(self, key: Key, fields: Mapping[str, bytes]) -> bytes:
        return bytes(await self._script(_CREATE, key, new_record_id(), *chain(*fields.items())))

    async def update(self, key: Key, record_id: bytes, fields: Mapping[str, bytes]) -> bool:
        return bool(await self._script(_UPDATE, key, record_id, *chain(*fields.items())))

    async def claim(self, key: Key, owner: str, lease_s: float) -> bool:
        return bool(await self._script(_CLAIM, key, owner, str(lease_s)))

    async def delete(self, key: Key) -> None:
        await self._call("UNLINK", redis_key(key), size=0)

    async def close(self) -> None:
        await self._redis.aclose()

    async def _script(self, script: str, key: Key, *arguments: object) -> Any:
        size = sum(len(argument) for argument in arguments if isinstance(argument, bytes))
        return await self._call("EVAL", script, 1, redis_key(key), self._ttl_s, *arguments, size=size)

    async def _call(self, *command: object, size: int) -> Any:
        if time.monotonic() >= self._paused_until:
            try:
                async with asyncio.timeout(TIMEOUT_S + size / MIN_BYTES_PER_S), self._connections:
                    return await self._redis.execute_command(*command)
            except OutOfMemoryError:
                raise StoreUnavailable(
                    "Redis is full. Give it more memory, or a volatile-lru eviction policy."
                ) from None
            except REDIS_ERRORS as error:
                self._paused_until = time.monotonic() + PAUSE_S
                log.warning("Redis is unavailable", extra={"fields": {"cause": type(error).__name__}})
        raise StoreUnavailable("The store is unavailable. Try again shortly.")
