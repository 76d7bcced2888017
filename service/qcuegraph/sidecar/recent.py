"""What the sidecar has lately made of files, since a conversation sends each again."""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from math import inf
from typing import Generic, TypeVar

from qcuegraph.lru import ByteLru

KEEP_S = 600  # after its last use, a result is dropped from memory
ENTRY_BYTES = 1000  # that one takes besides its result
# A file that has failed its worker twice is tried again after this many times as long as that took. So a passing fault
# is soon forgotten, and a file that always fails cannot keep a worker busy.
RETRY_FACTOR = 4

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


@dataclass
class _Entry(Generic[V]):
    result: V
    used_at: float
    retry_at: float


class Recent(Generic[K, V]):
    """A cache that is bounded in bytes and in time."""

    def __init__(self, capacity: int) -> None:
        self._entries: ByteLru[K, _Entry[V]] = ByteLru(capacity)

    def get(self, key: K) -> V | None:
        """None also for a failure that is due another try."""
        entry, now = self._entries.get(key), time.monotonic()
        if entry is None:
            return None
        entry.used_at = now
        return entry.result if now < entry.retry_at else None

    def has_failed(self, key: K) -> bool:
        entry = self._entries.get(key)
        return entry is not None and entry.retry_at < inf

    def put(self, key: K, result: V, size: int) -> None:
        self._entries.put(key, _Entry(result, time.monotonic(), retry_at=inf), ENTRY_BYTES + size)

    def put_failure(self, key: K, result: V, took_s: float) -> None:
        """For a fault that may pass: a worker died, ran out of time or could not start."""
        now = time.monotonic()
        pause_s = RETRY_FACTOR * took_s if self.has_failed(key) else 0
        self._entries.put(key, _Entry(result, now, retry_at=now + pause_s), ENTRY_BYTES)

    def sweep(self) -> None:
        oldest = time.monotonic() - KEEP_S
        self._entries.drop_oldest(lambda entry: entry.used_at < oldest)
