"""A cache bounded in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class ByteLru(Generic[K, V]):
    """Drops the least recently used values to stay within `capacity` bytes. Safe across threads."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.used = 0
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, key: K) -> bool:
        return key in self._entries

    def get(self, key: K) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            value, _ = self._entries[key]
            return value

    def oldest_key(self) -> K:
        """That of the least recently used value. The cache must not be empty."""
        return next(iter(self._entries))

    def put(self, key: K, value: V, size: int) -> None:
        """A value larger than the whole cache is not kept, and evicts nothing else."""
        with self._lock:
            self.drop(key)
            if size > self.capacity:
                return
            self._entries[key] = (value, size)
            self.used += size
            while self.used > self.capacity:
                self.drop(self.oldest_key())

    def drop(self, key: K) -> None:
        with self._lock:
            if key in self._entries:
                _, size = self._entries.pop(key)
                self.used -= size

    def drop_where(self, unwanted: Callable[[K, V], bool]) -> None:
        """Drops every entry whose key and value are unwanted."""
        with self._lock:
            for key in [key for key, (value, _) in self._entries.items() if unwanted(key, value)]:
                self.drop(key)

    def drop_oldest(self, unwanted: Callable[[V], bool]) -> None:
        """Drops values from the least recently used on, until one is wanted."""
        with self._lock:
            while self._entries:
                key, (value, _) = next(iter(self._entries.items()))
                if not unwanted(value):
                    return
                self.drop(key)
