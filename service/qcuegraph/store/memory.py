"""The default store: in this process, and bounded in bytes."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from qcuegraph.errors import TooLarge
from qcuegraph.lru import ByteLru
from qcuegraph.store.base import RECORD_ID, RESERVATION_S, Key, new_record_id

RECORD_BYTES = 1024  # about what a record costs besides its values
RESERVABLE_SHARE = 0.5  # of the store. The rest is for documents in use, and for the graphs of those that are reserved


@dataclass
class _Record:
    fields: dict[str, bytes]
    used_at: float = 0
    owner: str = ""
    owned_until: float = 0


@dataclass
class _Reservation:
    size: int
    ends_at: float


class MemoryStore:
    """A `Store` that drops the least recently used records to stay within `capacity` bytes."""

    def __init__(self, capacity: int, ttl_s: float) -> None:
        self._records: ByteLru[Key, _Record] = ByteLru(capacity)
        self._reserved: dict[Key, _Reservation] = {}
        self._ttl_s = ttl_s

    async def read(self, key: Key, *names: str) -> list[bytes | None]:
        record = self._use(key)
        return [record.fields.get(name) if record else None for name in names]

    async def sizes(self, key: Key, *names: str) -> list[int]:
        return [len(value or b"") for value in await self.read(key, *names)]

    async def create(self, key: Key, fields: Mapping[str, bytes]) -> bytes:
        record = self._use(key) or _Record({RECORD_ID: new_record_id()}, time.monotonic())
        self._write(key, record, fields)
        return record.fields[RECORD_ID]

    async def update(self, key: Key, record_id: bytes, fields: Mapping[str, bytes]) -> bool:
        record = self._use(key)
        if record is None or record.fields[RECORD_ID] != record_id:
            return False
        self._write(key, record, fields)
        return True

    async def claim(self, key: Key, owner: str, lease_s: float) -> bool:
        record, now = self._use(key), time.monotonic()
        if record is None or (record.owner != owner and now < record.owned_until):
            return False
        record.owner, record.owned_until = owner, now + lease_s
        return True

    async def reserve(self, key: Key, size: int) -> bool:
        now = time.monotonic()
        self._reserved = {other: reserved for other, reserved in self._reserved.items() if reserved.ends_at > now}
        others = sum(reservation.size for other, reservation in self._reserved.items() if other != key)
        if others and others + size > RESERVABLE_SHARE * self._records.capacity:
            return False
        self._reserved[key] = _Reservation(RECORD_BYTES + size, now + RESERVATION_S)
        return True

    async def renew(self, key: Key) -> None:
        if reservation := self._reserved.get(key):
            reservation.ends_at = time.monotonic() + RESERVATION_S

    async def is_reserved(self, key: Key) -> bool:
        return self._has_reservation(key)

    async def release(self, key: Key) -> None:
        self._reserved.pop(key, None)

    async def delete(self, key: Key) -> None:
        self._records.drop(key)

    async def close(self) -> None:
        self._records.drop_where(lambda *_: True)

    def _has_reservation(self, key: Key) -> bool:
        return key in self._reserved and self._reserved[key].ends_at > time.monotonic()

    def _use(self, key: Key) -> _Record | None:
        """The record, marked as used now. Those that have expired are dropped first."""
        now = time.monotonic()
        self._records.drop_oldest(lambda record: now - record.used_at > self._ttl_s)
        if record := self._records.get(key):
            record.used_at = now
        return record

    def _write(self, key: Key, record: _Record, fields: Mapping[str, bytes]) -> None:
        merged = {name: value for name, value in {**record.fields, **fields}.items() if value}
        size = RECORD_BYTES + sum(map(len, merged.values()))
        if size > self._records.capacity:
            raise TooLarge("The document is larger than the whole store. Raise QCUEGRAPH_MEMORY_STORE_MB.")
        record.fields = merged
        if reservation := self._reserved.get(key):
            reservation.size = size  # which now takes in its graph
        self._records.drop(key)
        self._make_room(size)
        self._records.put(key, record, size)

    def _make_room(self, size: int) -> None:
        """Drops the least recently used records that have no reservation."""
        for _ in range(len(self._records)):
            if self._records.used + size <= self._records.capacity:
                return
            oldest = self._records.oldest_key()
            if self._has_reservation(oldest):
                self._use(oldest)
            else:
                self._records.drop(oldest)
