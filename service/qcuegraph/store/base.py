"""What the service needs of a store: records of named byte strings that expire together."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

TOKEN = "token"  # a field that is new whenever a record is, so that late work cannot bring back a deleted one


class Key(NamedTuple):
    tenant: str
    document: str


class Store(Protocol):
    """Every call on a record counts as a use of it, and may raise StoreUnavailable."""

    async def read(self, key: Key, *names: str) -> list[bytes | None]: ...

    async def create(self, key: Key, fields: Mapping[str, bytes]) -> bytes:
        """Sets fields, making the record if there is none, and returns its token."""

    async def update(self, key: Key, token: bytes, fields: Mapping[str, bytes]) -> bool:
        """Sets fields, unless the record is gone or has another token. An empty value removes its field."""

    async def claim(self, key: Key, owner: str, lease_s: float) -> bool:
        """Takes or renews the right to work on a record, unless another owner holds it."""

    async def delete(self, key: Key) -> None: ...

    async def close(self) -> None: ...
