"""A file that was accepted is read, or its sender is told why not."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from qcuegraph.ingest.builder import MAX_ATTEMPTS
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.store.base import Key
from qcuegraph.store.redis import redis_key
from tests.support.network import Forwarder
from tests.support.outsized import MB, padded_png
from tests.support.pages import NOTE, SAMPLE, TABLE, pdf_of, scan, unique_note
from tests.support.servers import RedisServer, Server, eventually

pytestmark = pytest.mark.slow

ASYNC = {"Prefer": "respond-async"}


@pytest.mark.parametrize("store", ["memory", "redis"])
def test_a_burst_larger_than_the_store_is_refused_in_part_and_the_rest_is_kept(store):
    files = [padded_png(5 * MB, tag) for tag in range(30)]
    with ExitStack() as stack:
        settings = {"memory_store_mb": 50}
        if store == "redis":
            redis = stack.enter_context(RedisServer("--maxmemory", "80mb", "--maxmemory-policy", "volatile-lru"))
            settings = {"redis_url": redis.url}
        server = stack.enter_context(Server(**settings))
        replies = [server.http.post("/documents", content=file, headers=ASYNC) for file in files]
        assert {reply.status_code for reply in replies} == {202, 429}
        eventually(lambda: server.metric("backlog") == 0)
        assert {server.status(reply.json()["id"])["status"] for reply in replies if reply.is_success} == {"ready"}
        # Once they have been asked for, they make way.
        assert {server.http.post("/documents", content=file).status_code for file in files} == {200}


def test_redis_evicts_others_ahead_of_a_document_that_was_not_yet_asked_for():
    options = "--maxmemory", "100mb", "--maxmemory-policy", "volatile-lru", "--maxmemory-samples", 10
    with RedisServer(*options) as redis, Server(redis_url=redis.url) as server:
        waiting = server.upload_async(padded_png(5 * MB))
        for tag in range(30):
            server.upload(padded_png(5 * MB, tag))
            time.sleep(0.2)  # Redis tells a key's age in seconds
        assert redis.client.info("stats")["evicted_keys"] > 5
        assert server.status(waiting)["status"] == "ready"


def test_a_file_that_fills_a_redis_without_eviction_is_still_read():
    with RedisServer("--maxmemory", "20mb") as redis, Server(redis_url=redis.url) as server:
        assert server.http.post("/documents", content=padded_png(25 * MB), timeout=30).status_code == 200
        assert "Redis is full" in server.http.post("/documents", content=pdf_of([NOTE])).json()["detail"]


def test_a_short_upload_does_not_wait_for_the_room_that_long_ones_hold():
    with Server() as server:
        long = [server.upload_async(scan(150, tag) + bytes(60 * MB)) for tag in "ab"]
        server.upload(padded_png(12 * MB))
        assert {server.status(document)["status"] for document in long} == {"processing"}


@pytest.mark.anyio
async def test_a_file_that_is_completed_as_its_job_begins_is_not_taken_for_one_of_no_pages():
    async with Service(Settings(workers=1)) as service:
        store, key = service.documents.store, Key("t", "id")
        await store.create(key, {"original": pdf_of([NOTE])})  # as the job sees it, if it asks for `pages` too soon
        await service.builder.build(key)
        assert await store.sizes(key, service.documents.graph_field) == [0]


def test_writes_go_to_the_new_primary_after_a_failover():
    with RedisServer() as old, RedisServer() as new, Forwarder(old.port) as address:
        shared = dict.fromkeys(["redis_url", "queue_url"], f"redis://127.0.0.1:{address.port}")
        with Server(**shared) as api, Server("worker", **shared), ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda tag: api.upload(unique_note(tag)), range(6)))  # several connections each
            address.target_port = new.port
            old.client.execute_command("REPLICAOF", "127.0.0.1", new.port)
            api.http.timeout = 30
            eventually(lambda: api.http.post("/documents", content=pdf_of([NOTE])).status_code == 200, timeout_s=30)
            assert len(set(pool.map(lambda tag: api.upload(unique_note(tag)), range(6, 12)))) == 6


def test_a_large_file_never_keeps_redis_from_other_callers(redis_server):
    file = padded_png(95 * MB)
    redis_server.client.config_set("proto-max-bulk-len", 4 * MB)  # a longer value would end the connection
    with Server(redis_url=redis_server.url) as server, ThreadPoolExecutor() as pool:
        uploading, statuses = pool.submit(server.upload, file), set()
        while not uploading.done():
            statuses.add(server.http.get("/documents/0").status_code)
        assert statuses == {404}
        assert server.post("/render", uploading.result()).status_code == 200


def test_restarts_of_redis_are_not_deaths_and_cost_no_page():
    with RedisServer("--appendonly", "yes", "--appendfsync", "always") as redis, Server(redis_url=redis.url) as server:
        document = server.upload_async(scan(12))
        eventually(lambda: redis.client.hget(redis_key(Key("default", document)), "attempts"))
        redis.kill()
        eventually(lambda: server.metric("pages_ingested_total") == 12)  # its graph now has nowhere to go
        time.sleep(1)
        redis.start()
        assert int(redis.client.hget(redis_key(Key("default", document)), "attempts") or 0) <= 1
        eventually(lambda: server.status(document).get("status") == "ready")
        assert server.metric("pages_ingested_total") == 12


def test_a_process_whose_lease_was_taken_over_shows_that_it_is_not_dead(redis_server):
    with Server(redis_url=redis_server.url) as server:
        key = redis_key(Key("default", server.upload_async(scan(200))))
        eventually(lambda: redis_server.client.hget(key, "attempts"))
        taken_over = {"owner": "another", "owned_until": time.time() + 60, "attempts": MAX_ATTEMPTS}
        redis_server.client.hset(key, mapping=taken_over)
        eventually(lambda: not redis_server.client.hget(key, "attempts"))
        assert server.metric("pages_ingested_total") < 200


@pytest.mark.parametrize("lost", ["qcuegraph-*", "qcuegraph-*stream"])
def test_a_waiting_upload_is_answered_though_its_job_is_lost(redis_server, lost):
    shared, redis = dict.fromkeys(["redis_url", "queue_url"], redis_server.url), redis_server.client
    with ThreadPoolExecutor() as pool, Server(**shared) as api:
        uploading = pool.submit(api.upload, pdf_of([TABLE]))
        eventually(lambda: api.metric("backlog"))
        redis.delete(*redis.keys(lost))
        with Server("worker", **shared):
            assert api.status(uploading.result(timeout=60))["status"] == "ready"


@pytest.mark.parametrize("padding", [b"", bytes(5 * MB)], ids=["small", "stored in parts"])
def test_everyone_who_sends_a_damaged_file_at_once_is_told_so(redis_server, padding):
    with Server(redis_url=redis_server.url) as one, Server(redis_url=redis_server.url) as two:
        for damaged in (SAMPLE.read_bytes()[:size] + padding for size in [9000, 9001, 9002] * 3):
            with ThreadPoolExecutor(8) as pool:
                sending = [pool.submit(server.http.post, "/documents", content=damaged) for server in [one, two] * 4]
            assert {sent.result().json()["code"] for sent in sending} == {"damaged_file"}
        assert all(
            len(value) < 1000 for key in redis_server.client.keys("*") for value in redis_server.client.hvals(key)
        )


def test_one_who_polls_a_damaged_file_is_told_so_though_another_sent_it_too(server):
    damaged = SAMPLE.read_bytes()[:9100]
    server.upload_async(damaged)
    assert server.http.post("/documents", content=damaged).status_code == 422
    assert server.status(hashlib.sha256(damaged).hexdigest())["error"]["code"] == "damaged_file"
