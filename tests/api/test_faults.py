"""Faults, each with real processes."""

import hashlib
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest

from qcuegraph.errors import StoreUnavailable
from qcuegraph.extraction.source import Source
from qcuegraph.ingest.documents import STALE_S
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.store.base import Key
from qcuegraph.store.redis import redis_key
from tests.support.pages import NOTE, TABLE, pdf_of, scan, unique_note
from tests.support.reader import chat, replying, whole_reply
from tests.support.servers import Server, command, eventually

pytestmark = pytest.mark.slow

PDF = pdf_of([NOTE])


def stored(document):
    return redis_key(Key("default", document))


def graph_field(redis, document):
    return next(name for name in redis.client.hkeys(stored(document)) if name.startswith(b"graph:"))


def kill_ocr(server):
    for child in server.children():
        with suppress(psutil.Error):
            if child.nice() > psutil.Process(server.process.pid).nice():
                child.kill()


def test_tenants_neither_read_nor_detect_each_others_documents(redis_server):
    with Server(redis_url=redis_server.url, api_keys="acme:key-a,zenith:key-z") as server:
        assert server.http.post("/documents", content=PDF).status_code == 401
        server.http.headers["Authorization"] = "Bearer key-a"
        document = server.upload(PDF)
        server.http.headers["Authorization"] = "Bearer key-z"
        assert server.post("/observe", document).json() == server.post("/observe", "0" * 64).json()
        assert [server.http.delete(f"/documents/{name}").status_code for name in (document, "0" * 64)] == [204, 204]
        server.upload(PDF)
        assert server.metric("pages_ingested_total") == 2  # not even a cache hit is shared
        keys = sorted(redis_server.client.keys())
        assert [key.split(b":")[0] for key in keys] == [b"acme", b"zenith"]
        assert all(0 < redis_server.client.ttl(key) <= 86_400 for key in keys)
        assert "key-a" not in server.log


def test_it_will_not_listen_beyond_loopback_without_keys():
    refusal = command("serve", "--host", "0.0.0.0", "--port", "0")
    assert refusal.returncode == 1
    assert "QCUEGRAPH_API_KEYS" in refusal.stderr


def test_replicas_share_the_work_and_a_deletion(redis_server):
    with (
        Server(redis_url=redis_server.url) as one,
        Server(redis_url=redis_server.url) as two,
        ThreadPoolExecutor(10) as pool,
    ):
        (document,) = set(pool.map(lambda server: server.upload(unique_note("shared")), [one, two] * 5))
        assert one.metric("pages_ingested_total") + two.metric("pages_ingested_total") == 1
        assert two.post("/render", document).status_code == 200
        one.http.delete(f"/documents/{document}")
        time.sleep(1)
        assert [two.post(route, document).status_code for route in ("/observe", "/render")] == [404, 404]

        long = one.upload_async(scan(60))
        eventually(lambda: two.status(long)["pages_done"])
        two.http.delete(f"/documents/{long}")
        eventually(lambda: one.metric("backlog") + two.metric("backlog") == 0)
        assert redis_server.client.keys() == []


@pytest.mark.parametrize("fault", ["killed", "hung"])
def test_without_redis_warm_documents_answer_others_get_503_and_it_recovers(redis_server, reader, fault):
    with Server(redis_url=redis_server.url, reader_url=reader.url) as server:
        document = server.upload(PDF)
        redis_server.kill() if fault == "killed" else redis_server.process.send_signal(signal.SIGSTOP)
        time.sleep(1)
        cold = server.post("/observe", "1" * 64)
        assert (cold.status_code, cold.json()["code"], cold.headers["retry-after"]) == (503, "store_unavailable", "2")
        assert cold.elapsed.total_seconds() < 3  # redis-py's own defaults would take most of a minute
        assert server.observe(document)["nodes"][0]["text"] == "$742.10"
        assert server.http.post("/documents", content=pdf_of([TABLE])).status_code == 503
        request = chat(unique_note("away"))
        assert server.http.post("/v1/chat/completions", json=request).headers["x-qcuegraph-action"] == "rewritten"
        assert [server.http.get(probe).status_code for probe in ("/healthz", "/readyz", "/metrics")] == [200] * 3
        redis_server.start() if fault == "killed" else redis_server.process.send_signal(signal.SIGCONT)
        eventually(lambda: server.http.post("/documents", content=pdf_of([TABLE])).status_code == 200)


@pytest.mark.anyio
async def test_a_copy_is_served_for_a_minute_at_most(redis_server):
    async with Service(Settings(redis_url=redis_server.url, workers=1)) as service:
        key = Key("default", (await service.ingest.upload("default", Source(PDF))).id)
        document = await service.ingest.document(key)
        redis_server.kill()
        document.checked_at -= 30
        assert await service.ingest.document(key) is document
        document.checked_at -= STALE_S - 29
        with pytest.raises(StoreUnavailable):
            await service.ingest.document(key)
    assert STALE_S <= 60


def test_a_lost_or_wrong_graph_is_rebuilt_and_a_lost_document_is_a_404(redis_server):
    redis = redis_server.client
    with Server(redis_url=redis_server.url) as first:
        documents = [first.upload(pdf_of([[*NOTE, (f"Copy {at}", 60, 900)]])) for at in range(5)]
        expected = [first.observe(document) for document in documents]
        field, table = graph_field(redis_server, documents[0]), first.upload(pdf_of([TABLE]))
    corrupt, older, swapped, missing, evicted = map(stored, documents)
    redis.hset(corrupt, field, redis.hget(corrupt, field)[:-9] + b"garbage!!")
    redis.hset(older, field, b"QCG\0" + redis.hget(older, field)[4:])
    redis.hset(swapped, field, redis.hget(stored(table), field))
    redis.hdel(missing, field)
    redis.delete(evicted)
    with Server(redis_url=redis_server.url) as second:
        assert [second.observe(document) for document in documents[:4]] == expected[:4]
        assert second.post("/observe", documents[4]).json()["code"] == "document_not_found"


def test_a_page_whose_worker_is_killed_is_redone_and_one_that_always_kills_it_fails():
    with Server() as server:
        survivor = server.upload_async(scan(25))
        eventually(lambda: server.status(survivor)["pages_done"])
        kill_ocr(server)
        eventually(lambda: server.status(survivor)["status"] == "ready")
        killer = server.upload_async(scan(25, "k"))
        eventually(lambda: kill_ocr(server) or server.status(killer)["status"] == "failed")
        assert server.status(killer)["error"]["code"] == "extraction_failed"
        assert server.post("/observe", killer).json()["code"] == "extraction_failed"
        assert server.observe(server.upload(PDF), gate=False)["nodes"][0]["text"] == "$742.10"


def test_queued_jobs_wait_for_a_worker_outlast_eviction_and_survive_its_death(redis_server):
    shared = {"redis_url": redis_server.url, "queue_url": redis_server.url}
    with Server(**shared, max_backlog=2) as api:
        long, short = api.upload_async(scan(40)), api.upload_async(unique_note("queued"))
        overflow = api.http.post("/documents", content=PDF)
        assert (overflow.status_code, overflow.headers["retry-after"], api.metric("backlog")) == (429, "2", 2)
        # volatile-lru evicts only keys that expire.
        assert {redis_server.client.ttl(key) for key in redis_server.client.keys("qcuegraph-*stream")} == {-1}
        with Server("worker", **shared):
            eventually(lambda: api.status(short)["status"] == "ready")
            assert eventually(lambda: api.status(long)["pages_done"]) < 40
        with Server("worker", **shared) as second:
            eventually(lambda: second.metric("pages_ingested_total") == 40)  # unasked: the queue delivers it again
            assert api.observe(long, gate=False)["nodes"][0]["text"] == "$742.10"
            assert api.observe(api.upload(PDF), gate=False)["nodes"][0]["text"] == "$742.10"
            eventually(lambda: api.metric("backlog") == 0)
            second.process.terminate()
            assert second.process.wait(60) == 0
        assert api.metric("pages_ingested_total") == 0


def test_sigterm_lets_requests_and_accepted_documents_finish(redis_server, reader):
    reader.script.append(replying(200, json.dumps(whole_reply("", "$742.10")).encode(), delay_s=1.5))
    with (
        Server(redis_url=redis_server.url, reader_url=reader.url, reader_model="m") as server,
        ThreadPoolExecutor() as pool,
    ):
        answering = pool.submit(server.post, "/answer", server.upload(PDF))
        accepted = server.upload_async(scan(20))
        eventually(lambda: reader.received)
        workers = server.children()
        server.process.terminate()
        assert answering.result().json()["answer"] == "$742.10"
        assert server.process.wait(90) == 0
    assert graph_field(redis_server, accepted)
    assert not any(worker.is_running() for worker in workers)


def test_ten_times_capacity_is_refused_while_probes_answer():
    files = [scan(6, f"{at}-") for at in range(30)]
    with Server(max_backlog=3) as server, ThreadPoolExecutor(30) as pool:
        replies = list(
            pool.map(
                lambda data: httpx2.post(f"{server.url}/documents", content=data, headers={"Prefer": "respond-async"}),
                files,
            )
        )
        refused = [data for data, reply in zip(files, replies, strict=True) if reply.status_code == 429]
        assert {reply.status_code for reply in replies} == {202, 429}
        assert len(refused) >= 24
        assert server.metric("backlog") <= 3
        assert server.http.get("/readyz").status_code == 200
        assert server.status(hashlib.sha256(refused[0]).hexdigest())["code"] == "document_not_found"
