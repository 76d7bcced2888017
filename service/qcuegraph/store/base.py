"""What the service needs of a store: records of named byte strings that expire together."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple, Protocol

# The field that holds a random id, new whenever the record is, so that late work cannot bring back a deleted one.
RECORD_ID = "token"  # its name in the released layout
RESERVATION_S = 300  # after which a reservation ends, unless it is renewed


class Key(NamedTuple):
    """Names a record. Tenants share nothing."""

    tenant: str
    document: str  # its id


def new_record_id() -> bytes:
    return secrets.token_hex(8).encode()


class Store(Protocol):
    """Every call on a record counts as a use of it, and may raise StoreUnavailable."""

    async def read(self, key: Key, *names: str) -> list[bytes | None]:
        """The value of each named field, or None."""

    async def sizes(self, key: Key, *names: str) -> list[int]:
        """The bytes in each named field. One that is missing has none."""

    async def create(self, key: Key, fields: Mapping[str, bytes]) -> bytes:
        """Sets fields, making the record if there is none, and returns its id."""

    async def update(self, key: Key, record_id: bytes, fields: Mapping[str, bytes]) -> bool:
        """Sets fields, unless the record is gone or has another id. An empty value removes its field."""

    async def claim(self, key: Key, owner: str, lease_s: float) -> bool:
        """Takes or renews the right to work on a record, unless another owner holds it."""

    async def reserve(self, key: Key, size: int) -> bool:
        """Sets room aside for a record, so that others are evicted in its place. False where there is none to spare."""

    async def renew(self, key: Key) -> None:
        """Starts a reservation's time again, if there is one."""

    async def is_reserved(self, key: Key) -> bool: ...

    async def release(self, key: Key) -> None:
        """Ends a reservation, if there is one."""

    async def delete(self, key: Key) -> None: ...

    async def close(self) -> None: ...
