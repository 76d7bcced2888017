"""The store on Redis or Redis Cluster. A record is one hash, so it expires, is evicted and is deleted whole."""

import asyncio
import logging
import time
from collections.abc import Mapping
from itertools import chain
from typing import Any

from redis import exceptions
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import OutOfMemoryError, ReadOnlyError, RedisClusterException, RedisError

from qcuegraph.errors import BadSetting, StoreUnavailable
from qcuegraph.store import redis_scripts as scripts
from qcuegraph.store.base import Key, new_record_id
from qcuegraph.store.redis_scripts import PART_BYTES

LAYOUT = "qcuegraph:v1"
RESERVATION_KEYS = (f"{{{LAYOUT}}}:reserved:ends", f"{{{LAYOUT}}}:reserved:sizes")  # the braces put both in one slot
TIMEOUT_S = 0.7  # so that a silent Redis costs a request less than a second
MIN_BYTES_PER_S = 2 << 20  # the slowest transfer of a large value that is waited for
PAUSE_S = 1.0  # after a failure, calls fail at once for this long
MAX_CONNECTIONS = 64
MAX_TRANSFERS = 2  # of large values' parts at once, so that small calls are never far behind
MAX_WRITES = 4  # of a large record. A full Redis chooses by sampling, and may evict the one being written
REDIS_ERRORS = (RedisError, RedisClusterException, OSError)
_LOST = "Part of the file was lost or deleted while it was being stored. Send it again."

log = logging.getLogger(__name__)


def redis_key(key: Key) -> str:
    return f"{key.tenant}:{LAYOUT}:{key.document}"


def reconnecting_after(*errors: type[RedisError]) -> Retry:
    """Tries a call once more on a new connection. After a failover, an old one leads to a replica: ReadOnlyError."""
    return Retry(NoBackoff(), 1, supported_errors=(ReadOnlyError, *errors))


class RedisStore:
    """A `Store` that replicas and workers share. A Redis that is down or hung is soon reported as such."""

    def __init__(self, url: str, ttl_s: int) -> None:
        """`redis+cluster://` and `rediss+cluster://` name a node of a cluster."""
        scheme, rest = url.split("://", 1)
        client: Any = RedisCluster if scheme.endswith("+cluster") else Redis
        try:
            self._redis = client.from_url(
                f"{scheme.removesuffix('+cluster')}://{rest}",
                # These two are what a pooled connection gives once Redis has closed it.
                retry=reconnecting_after(exceptions.ConnectionError, exceptions.TimeoutError),
                socket_connect_timeout=TIMEOUT_S,
                socket_timeout=None,
            )
        except (ValueError, RedisClusterException):
            raise BadSetting("QCUEGRAPH_REDIS_URL: expected redis://[user:password@]host[:port][/database]") from None
        self._ttl_s = ttl_s
        self._connections = asyncio.Semaphore(MAX_CONNECTIONS)
        self._transfers = asyncio.Semaphore(MAX_TRANSFERS)
        self._paused_until = 0.0

    async def read(self, key: Key, *names: str) -> list[bytes | None]:
        values = await self._on_record(scripts.READ, key, *names)
        return [
            await self._read_large(key, name, *value) if isinstance(value, list) else value or None
            for name, value in zip(names, values, strict=True)
        ]

    async def sizes(self, key: Key, *names: str) -> list[int]:
        return list(await self._on_record(scripts.SIZES, key, *names))

    async def create(self, key: Key, fields: Mapping[str, bytes]) -> bytes:
        """A large record that vanishes between its parts is begun again, as if it had come just after the deletion."""
        if all(len(value) <= PART_BYTES for value in fields.values()):
            return bytes(await self._on_record(scripts.CREATE, key, new_record_id(), *chain(*fields.items())))
        for _ in range(MAX_WRITES):
            record_id = await self.create(key, {})
            if await self.update(key, record_id, fields):
                return record_id
        raise StoreUnavailable(_LOST)

    async def update(self, key: Key, record_id: bytes, fields: Mapping[str, bytes]) -> bool:
        small = {name: value for name, value in fields.items() if len(value) <= PART_BYTES}
        for name in fields.keys() - small:
            starts = range(0, len(fields[name]), PART_BYTES)
            for number, start in enumerate(starts):
                async with self._transfers:
                    part = {f"{name}#{number}": fields[name][start : start + PART_BYTES]}
                    if not await self.update(key, record_id, part):
                        return False
            small[f"{name}#"] = b"%d" % len(starts)
        outcome = await self._on_record(scripts.UPDATE, key, record_id, *chain(*small.items()))
        if outcome == scripts.PARTS_MISSING:
            raise StoreUnavailable(_LOST)
        return bool(outcome)

    async def claim(self, key: Key, owner: str, lease_s: float) -> bool:
        return bool(await self._on_record(scripts.CLAIM, key, owner, str(lease_s)))

    async def reserve(self, key: Key, size: int) -> bool:
        return bool(await self._on_reservations(scripts.RESERVE, key, size))

    async def renew(self, key: Key) -> None:
        await self._on_reservations(scripts.RENEW, key)

    async def is_reserved(self, key: Key) -> bool:
        return bool(await self._on_reservations(scripts.IS_RESERVED, key))

    async def release(self, key: Key) -> None:
        await self._on_reservations(scripts.RELEASE, key)

    async def delete(self, key: Key) -> None:
        await self._call("UNLINK", redis_key(key), size=0)

    async def close(self) -> None:
        await self._redis.aclose()

    async def _read_large(self, key: Key, name: str, size: int, part_count: int) -> bytes | None:
        """None if it was removed meanwhile. A value that 0.1.0 stored is one field, however large."""
        fields = [f"{name}#{number}" for number in range(part_count)] or [name]
        parts = []
        for field in fields:
            async with self._transfers:
                parts.append(await self._call("HGET", redis_key(key), field, size=size // len(fields)))
        return await asyncio.to_thread(b"".join, parts) if all(parts) else None

    async def _on_record(self, script: str, key: Key, *arguments: object) -> Any:
        size = sum(len(argument) for argument in arguments if isinstance(argument, bytes))
        return await self._call("EVAL", script, 1, redis_key(key), self._ttl_s, *arguments, size=size)

    async def _on_reservations(self, script: str, key: Key, *arguments: object) -> Any:
        return await self._call("EVAL", script, 2, *RESERVATION_KEYS, redis_key(key), *arguments, size=0)

    async def _call(self, *command: object, size: int) -> Any:
        if time.monotonic() >= self._paused_until:
            try:
                async with asyncio.timeout(TIMEOUT_S + size / MIN_BYTES_PER_S), self._connections:
                    return await self._redis.execute_command(*command)
            except OutOfMemoryError:
                log.warning("Redis is full")
                raise StoreUnavailable(
                    "Redis is full. Give it more memory, or a volatile-lru eviction policy."
                ) from None
            except REDIS_ERRORS as error:
                self._paused_until = time.monotonic() + PAUSE_S
                log.warning("Redis is unavailable", extra={"fields": {"cause": type(error).__name__}})
        raise StoreUnavailable("The store is unavailable. Try again shortly.")
