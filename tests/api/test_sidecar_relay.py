"""The sidecar as a proxy: what passes between the caller and the reader, whatever the request holds."""

import asyncio
import gzip
import http.client
import threading
from contextlib import closing

import aiohttp
import httpx2
import openai
import pytest

from tests.sidecar.bodies import PAGE
from tests.support.reader import chat, open_stream, replying
from tests.support.servers import Server

pytestmark = pytest.mark.slow

CHAT = "/v1/chat/completions"


@pytest.mark.parametrize("status", [400, 429, 500, 529, 307])
def test_a_readers_reply_is_relayed_unchanged_and_never_retried(server, reader, status):
    headers = {
        "retry-after": "9",
        "x-ratelimit-remaining-tokens": "0",
        "x-request-id": "theirs",
        "location": "/base/v1/again",
    }
    reader.script.append(replying(status, gzip.compress(b"their words"), Content_Encoding="gzip", **headers))
    reply = server.http.post(CHAT, json=chat(PAGE))
    assert (reply.status_code, reply.content, len(reader.received)) == (status, b"their words", 1)
    assert {name: reply.headers[name] for name in headers} == headers


def test_a_large_body_is_relayed_whole_with_its_length_and_no_added_header(server, reader):
    body = bytes(range(256)) * 20_000
    assert server.http.post("/v1/files", content=body).status_code == 200
    (sent,) = reader.received
    assert (sent.body == body, sent.headers["content-length"]) == (True, str(len(body)))
    assert [name for name in sent.headers if name.startswith(("content-", "transfer-"))] == ["content-length"]


def test_other_routes_pass_through_with_no_key_or_cookie_of_ours(server, reader):
    reader.script.append(replying(Set_Cookie="session=first"))
    for _ in range(2):
        httpx2.get(f"{server.url}/v1/models/org%2Fname?limit=2&q=a%20b")
    assert {(sent.method, sent.target) for sent in reader.received} == {
        ("GET", "/base/v1/models/org%2Fname?limit=2&q=a%20b")
    }
    assert not {"authorization", "cookie"} & set(reader.received[1].headers)


@pytest.mark.parametrize(
    "path",
    [
        "/v1/../admin",
        "/v1/%2e%2e/admin",
        "/v1/a/..%2f..%2fadmin",
        "/v1//other.invalid/x",
        "/v1/%252e%252e/x",
        "/v1/..\\x",
        "/v1/..;/x",
        "/openai/../admin",
        "/openai/deployments/%2e%2e/chat/completions",
    ],
)
def test_no_path_leads_outside_the_readers_base(server, reader, path):
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("GET", path)
        assert (connection.getresponse().status, reader.received) == (422, [])


def test_no_header_steers_a_request(server, reader):
    other = "other.localhost"  # a name that the service answers to
    server.http.get("/v1/models", headers={"Host": other, "X-Forwarded-Host": other, "X-Original-URL": "/admin"})
    assert other not in str(reader.received[0].headers)
    assert "x-original-url" not in reader.received[0].headers


@pytest.mark.parametrize("streaming", [False, True])
def test_the_readers_call_is_cancelled_when_the_caller_leaves(server, reader, streaming):
    cancelled = threading.Event()

    async def endless(request):
        if streaming:
            await (await open_stream(request)).write(b"data: 1\n\n")
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    reader.script.append(endless)
    with pytest.raises(httpx2.ReadTimeout):
        httpx2.post(server.url + CHAT, json={}, timeout=1)
    assert cancelled.wait(30)


def test_a_stream_that_breaks_does_not_look_whole(server, reader):
    async def broken(request):
        await (stream := await open_stream(request)).write(b"data: 1\n\n")
        request.transport.close()
        return stream

    reader.script.append(broken)
    with pytest.raises(httpx2.RemoteProtocolError):
        httpx2.post(server.url + CHAT, json={})


@pytest.mark.anyio
async def test_two_hundred_streams_are_neither_buffered_nor_mixed(server, reader):
    """No stream may end until every caller has its first chunk."""
    release, everyone = asyncio.Event(), asyncio.Barrier(200)

    async def held(request):
        stream, name = await open_stream(request), await request.read()
        await stream.write(name + b"\n")
        await release.wait()
        await stream.write(name * 50)
        return stream

    async def call(session, name):
        async with session.post(server.url + CHAT, data=name) as reply:
            first = await reply.content.readline()
            await everyone.wait()
            reader.loop.call_soon_threadsafe(release.set)
            return first + await reply.read() == name + b"\n" + name * 50

    reader.script += [held] * 200
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session, asyncio.timeout(60):
        assert all(await asyncio.gather(*(call(session, b"<%d>" % at) for at in range(200))))


def test_errors_take_the_dialects_shape(reader):
    with Server(reader_url=reader.url, api_keys="acme:ours") as keyed:
        with pytest.raises(openai.AuthenticationError, match="X-QCueGraph-Key"):
            openai.OpenAI(base_url=f"{keyed.url}/v1", api_key="callers").chat.completions.create(**chat(PAGE))
        assert keyed.http.post("/v1/messages", json={}).json()["error"]["type"] == "authentication_error"
        assert keyed.http.get("/v1/models", headers={"Authorization": "Bearer ours"}).status_code == 401
        assert keyed.http.get("/v1/models", headers={"X-QCueGraph-Key": "ours"}).status_code == 200
        assert "ours" not in str([sent.headers for sent in reader.received]) + keyed.log
