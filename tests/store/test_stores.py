"""One suite for every store."""

import asyncio
import random
from contextlib import ExitStack

import pytest

from qcuegraph.errors import StoreUnavailable, TooLarge
from qcuegraph.store import memory
from qcuegraph.store.base import RECORD_ID, RESERVATION_S, Key
from qcuegraph.store.memory import MemoryStore
from qcuegraph.store.redis import RESERVATION_KEYS, RedisStore, redis_key
from tests.support.servers import RedisServer, certificate_for, eventually, free_port

pytestmark = pytest.mark.anyio
KEY = Key("acme", "a" * 64)


def cluster(stack):
    buses = [free_port() for _ in range(3)]
    nodes = [stack.enter_context(RedisServer("--cluster-enabled", "yes", "--cluster-port", bus)) for bus in buses]
    for at, node in enumerate(nodes):
        node.client.execute_command("CLUSTER ADDSLOTSRANGE", at * 5462, min(16383, at * 5462 + 5461))
        node.client.execute_command("CLUSTER MEET", "127.0.0.1", nodes[0].port, buses[0])
    eventually(lambda: all(node.client.execute_command("CLUSTER INFO")["cluster_state"] == "ok" for node in nodes))
    return f"redis+cluster://127.0.0.1:{nodes[0].port}"


def with_tls(stack, folder):
    (certificate, key), port = certificate_for("IP:127.0.0.1", folder), free_port()
    tls = "--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"
    stack.enter_context(RedisServer(*tls, "--requirepass", "s3cret", password="s3cret"))
    return f"rediss://:s3cret@127.0.0.1:{port}?ssl_ca_certs={certificate}"


REDIS_KINDS = [
    pytest.param(kind, marks=pytest.mark.slow) for kind in ("redis", "redis with TLS and a password", "cluster")
]


@pytest.fixture(scope="module", params=["memory", *REDIS_KINDS])
def url(request, tmp_path_factory):
    with ExitStack() as stack:
        yield {
            "memory": lambda: None,
            "redis": lambda: stack.enter_context(RedisServer()).url,
            "cluster": lambda: cluster(stack),
        }.get(request.param, lambda: with_tls(stack, tmp_path_factory.mktemp("tls")))()


@pytest.fixture
async def store(url):
    opened = RedisStore(url, ttl_s=2) if url else MemoryStore(16 << 20, ttl_s=2)
    yield opened
    await opened.delete(KEY)
    await opened.close()


async def test_fields_come_back_small_and_large(store):
    large = bytes(range(256)) * 12_000
    record_id = await store.create(KEY, {"small": b"\0\xff", "large": large})
    assert await store.read(KEY, "small", "missing", RECORD_ID) == [b"\0\xff", None, record_id]
    assert await store.read(KEY, "large", "missing") == [large, None]


async def test_a_large_value_is_replaced_and_removed_whole(store):
    long, short = random.Random(1).randbytes(7 << 20), random.Random(2).randbytes(3 << 20)
    record_id = await store.create(KEY, {"value": b"small"})
    for value in long, short, b"small", long, b"":
        assert await store.update(KEY, record_id, {"value": value})
        assert await store.read(KEY, "value") == [value or None]
        assert await store.sizes(KEY, "value", "missing") == [len(value), 0]
    await store.delete(KEY)
    assert not await store.update(KEY, record_id, {"value": long})
    assert await store.sizes(KEY, RECORD_ID) == [0]


async def test_a_reservation_can_be_made_renewed_and_released(store):
    assert await store.reserve(KEY, 1000)
    await store.renew(KEY)
    await store.release(KEY)
    assert await store.reserve(Key("acme", "next"), 8 << 20)
    await store.release(Key("acme", "next"))


async def test_keys_spread_and_tenants_are_apart(store):
    keys = [Key(tenant, str(at)) for tenant in ("one", "two") for at in range(12)]
    for key in keys:
        await store.create(key, {"name": repr(key).encode()})
    assert [(await store.read(key, "name"))[0] for key in keys] == [repr(key).encode() for key in keys]


async def test_an_update_sets_and_removes_fields(store):
    record_id = await store.create(KEY, {"a": b"1", "b": b"2"})
    assert await store.create(KEY, {"c": b"3"}) == record_id
    assert await store.update(KEY, record_id, {"a": b"", "b": b"4"})
    assert await store.read(KEY, "a", "b", "c") == [None, b"4", b"3"]


async def test_late_work_cannot_bring_a_deleted_record_back(store):
    record_id = await store.create(KEY, {"a": b"1"})
    await store.delete(KEY)
    assert not await store.update(KEY, record_id, {"graph": b"late"})
    assert not await store.claim(KEY, "late", 5)
    await store.create(KEY, {})
    assert not await store.update(KEY, record_id, {"graph": b"late"})
    assert await store.read(KEY, "a", "graph") == [None, None]


async def test_one_owner_holds_a_record_until_it_lets_go(store):
    await store.create(KEY, {})
    assert [await store.claim(KEY, owner, 60) for owner in ("first", "second", "first")] == [True, False, True]
    await store.claim(KEY, "first", 0)
    await asyncio.sleep(0.01)
    assert await store.claim(KEY, "second", 60)


async def test_a_record_expires_after_its_last_use(store):
    unused = Key("acme", "unused")
    for key in unused, KEY:
        await store.create(key, {"a": b"1"})
    for _ in range(5):
        await asyncio.sleep(0.45)
        assert await store.read(KEY, "a") == [b"1"]
    assert await store.read(unused, "a") == [None]


async def test_the_memory_store_is_bounded_in_bytes():
    store = MemoryStore(100_000, ttl_s=60)
    for at in range(5):
        await store.create(Key("t", str(at)), {"a": bytes(40_000)})
    assert [bool((await store.read(Key("t", str(at)), "a"))[0]) for at in range(5)] == [False] * 3 + [True] * 2
    with pytest.raises(TooLarge):
        await store.create(KEY, {"a": bytes(200_000)})


async def test_the_memory_store_keeps_what_is_reserved_until_that_ends(monkeypatch):
    store = MemoryStore(100_000, ttl_s=60)

    async def is_kept_under_pressure():
        for at in range(5):
            await store.create(Key("t", str(at)), {"a": bytes(40_000)})
        return await store.sizes(KEY, "a") == [40_000]

    assert await store.reserve(KEY, 40_000)
    await store.create(KEY, {"a": bytes(40_000)})
    assert not await store.reserve(Key("t", "next"), 40_000)
    assert await is_kept_under_pressure()
    monkeypatch.setattr(memory, "RESERVATION_S", -1)
    await store.renew(KEY)
    assert not await is_kept_under_pressure()
    assert await store.reserve(Key("t", "next"), 40_000)


@pytest.mark.slow
async def test_replicas_share_a_quarter_of_redis_for_reservations_and_leave_no_key_behind(redis_server):
    redis, keys = redis_server.client, [Key("t", str(at)) for at in range(3)]
    redis.config_set("maxmemory", 100 << 20)
    one, two = RedisStore(redis_server.url, 60), RedisStore(redis_server.url, 60)
    granted = [await store.reserve(key, 10 << 20) for store, key in zip((one, two, one), keys, strict=True)]
    assert granted == [True, True, False]
    assert all(0 < redis.ttl(key) <= RESERVATION_S for key in redis.keys("*"))
    redis.zadd(RESERVATION_KEYS[0], {redis_key(keys[0]): 1})  # it ended long ago
    assert await two.reserve(keys[2], 10 << 20)
    for key in keys:
        await one.release(key)
    assert redis.keys() == []
    await asyncio.gather(one.close(), two.close())


@pytest.mark.slow
async def test_a_large_value_that_is_one_field_is_read_and_a_new_one_goes_in_parts(redis_server):
    store, value = RedisStore(redis_server.url, 60), random.Random(3).randbytes(9 << 20)
    redis_server.client.hset(redis_key(KEY), "original", value)  # as 0.1.0 stored it
    assert await store.read(KEY, "original") == [value]
    await store.create(KEY, {"original": value})
    assert await store.read(KEY, "original") == [value]
    assert max(map(len, redis_server.client.hvals(redis_key(KEY)))) == 2 << 20
    await store.close()


@pytest.mark.slow
async def test_a_large_value_that_loses_a_part_as_it_is_written_is_not_stored(redis_server):
    store = RedisStore(redis_server.url, 60)
    writing = asyncio.create_task(store.create(KEY, {"value": bytes(40 << 20), "pages": b"1"}))
    while not redis_server.client.hdel(redis_key(KEY), "value#1"):
        await asyncio.sleep(0)
    with pytest.raises(StoreUnavailable, match="lost"):
        await writing
    assert await store.read(KEY, "value", "pages") == [None, None]
    assert not any(name.startswith(b"value") for name in redis_server.client.hkeys(redis_key(KEY)))
    await store.close()


@pytest.mark.slow
async def test_a_large_value_that_is_evicted_as_it_is_written_is_written_again(redis_server):
    store, value = RedisStore(redis_server.url, 60), bytes(20 << 20)
    writing = asyncio.create_task(store.create(KEY, {"value": value}))
    while not redis_server.client.hexists(redis_key(KEY), "value#1"):
        await asyncio.sleep(0)
    redis_server.client.delete(redis_key(KEY))
    await writing
    assert await store.read(KEY, "value") == [value]
    await store.close()


@pytest.mark.slow
async def test_a_full_redis_says_so_and_still_reads(redis_server):
    store = RedisStore(redis_server.url, 60)
    await store.create(KEY, {"a": b"1"})
    redis_server.client.config_set("maxmemory", 1)
    with pytest.raises(StoreUnavailable, match="full"):
        await store.create(Key("t", "new"), {"a": b"1"})
    assert await store.read(KEY, "a") == [b"1"]
    await store.close()
