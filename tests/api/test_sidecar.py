import asyncio
import base64
import gzip
import hashlib
import http.client
import io
import json
import threading
from contextlib import closing

import aiohttp
import anthropic
import httpx2
import numpy as np
import openai
import pytest
from PIL import Image

from tests.support.pages import NOTE, SAMPLE, draw, pdf_of, saved, unique_note
from tests.support.reader import as_url, chat, open_stream, replying
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.slow

PAGE = SAMPLE.read_bytes()
ASKED = "What is the balance due? Answer with one word."
QWEN = "Qwen/Qwen2.5-VL-7B-Instruct"
CHAT = "/v1/chat/completions"


def through_chat(url, stream):
    reply = openai.OpenAI(base_url=f"{url}/v1", api_key="callers").chat.completions.create(
        stream=stream, **chat(PAGE, ASKED)
    )
    return "".join(chunk.choices[0].delta.content for chunk in reply) if stream else reply.choices[0].message.content


def response_request(**more):
    content = [{"type": "input_image", "image_url": as_url(PAGE)}, {"type": "input_text", "text": ASKED}]
    return {"model": QWEN, "input": [{"role": "user", "content": content}], **more}


def through_responses(url, stream):
    reply = openai.OpenAI(base_url=f"{url}/v1", api_key="callers").responses.create(
        stream=stream, **response_request(store=False)
    )
    return "".join(event.delta for event in reply) if stream else reply.output_text


def message_request(**on_image):
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(PAGE).decode()}
    content = [{"type": "image", "source": source, **on_image}, {"type": "text", "text": ASKED}]
    return {
        "model": "claude-test",
        "max_tokens": 20,
        "system": "You are a helpful assistant.",
        "messages": [{"role": "user", "content": content}],
    }


def through_messages(url, stream):
    reply = anthropic.Anthropic(base_url=url, api_key="callers").messages.create(stream=stream, **message_request())
    return (
        "".join(event.delta.text for event in reply if event.type == "content_block_delta")
        if stream
        else reply.content[0].text
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("call", [through_chat, through_responses, through_messages])
def test_the_official_sdks_get_their_answers_from_a_view(server, reader, call, stream):
    assert call(server.url, stream) == "$963.60"
    (sent,) = reader.received
    assert sent.images[0].width * sent.images[0].height < 1700 * 2200 / 10
    assert ASKED.encode() in sent.body
    assert "callers" in sent.headers.get("authorization", sent.headers.get("x-api-key"))
    assert "own-secret" not in str(sent.headers)


@pytest.mark.parametrize("skew", [0, 3])
def test_the_view_is_the_one_that_render_gives(server, reader, skew):
    page = saved(
        draw([*NOTE, ("Ask for our catalogue.", 60, 1200)], (900, 1300)).rotate(
            skew, Image.Resampling.BICUBIC, fillcolor=255
        )
    )
    assert server.http.post(CHAT, json=chat(page)).headers["x-qcuegraph-action"] == "rewritten"
    rendered = Image.open(io.BytesIO(server.post("/render", server.upload(page)).content))
    assert np.abs(np.asarray(reader.received[0].images[0], int) - np.asarray(rendered)).max() < 8


def test_unknown_fields_stay_a_uuid_goes_and_usage_is_the_readers(server, reader):
    request = chat(PAGE, top_k=3, vendor={"deep": [1, 2.5, None]})
    request["messages"][0]["content"][0] |= {"uuid": "page-1", "extra": True}
    reply = server.http.post(CHAT, json=request)
    sent = reader.received[0].json
    del request["messages"][0]["content"][0]["uuid"]
    request["messages"][0]["content"][0]["image_url"] = sent["messages"][0]["content"][0]["image_url"]
    assert sent == request
    assert reply.json()["usage"] == {"prompt_tokens": 70, "completion_tokens": 5, "total_tokens": 75}
    facts = [reply.headers[f"x-qcuegraph-{name}"] for name in ("action", "reason", "tokens-before")]
    assert facts == ["rewritten", "anchored", "4819"]
    assert int(reply.headers["x-qcuegraph-tokens-after"]) < 300


def edited(change):
    request = chat(PAGE)
    change(request["messages"], request["messages"][0]["content"])
    return request


LEFT_ALONE = [
    ("no_image", CHAT, {"model": QWEN, "messages": [{"role": "user", "content": "Hello"}]}),
    ("unknown_shape", CHAT, {"messages": "image"}),
    ("unknown_model", CHAT, chat(PAGE, model="mystery")),
    ("no_saving", CHAT, chat(PAGE, model="gemini-3-pro")),
    ("multi_turn", CHAT, edited(lambda turns, _: turns.insert(0, {"role": "assistant", "content": "Hi"}))),
    ("not_inline", CHAT, edited(lambda _, parts: parts[0].update(image_url={"url": "https://images.invalid/a.png"}))),
    ("low_detail", CHAT, edited(lambda _, parts: parts[0]["image_url"].update(detail="low"))),
    ("structured_output", CHAT, chat(PAGE, response_format={"type": "json_schema", "json_schema": {}})),
    ("tools", CHAT, chat(PAGE, tools=[{"type": "function"}])),
    ("unsupported_file", CHAT, chat(b"these bytes are no image at all")),
    ("invalid_request", CHAT, chat(pdf_of([NOTE]))),
    ("no_anchor", CHAT, chat(PAGE, "What breed is the spaniel?")),
    ("unrecognised_question", CHAT, chat(PAGE, "Какой остаток к оплате?")),
    ("unrecognised_question", CHAT, chat(PAGE, "Redact the balance due.")),
    *[
        ("global_question", CHAT, chat(PAGE, question))
        for question in (
            "Summarise this invoice.",
            "Transcribe the page.",
            "How many items are there?",
            "List the items.",
            "Which item is the most expensive?",
            "Is a discount mentioned?",
            "What are the coordinates of the total?",
        )
    ],
    ("stored_response", "/v1/responses", response_request()),
    (
        "not_inline",
        "/v1/responses",
        {
            **response_request(store=False),
            "input": [{"role": "user", "content": [{"type": "input_image", "file_id": "f"}]}],
        },
    ),
    ("cache_marked", "/v1/messages", message_request(cache_control={"type": "ephemeral"})),
    (
        "no_image",
        "/v1/messages",
        {
            "messages": [
                {
                    "role": "user",
                    "content": [{"type": "tool_result", "content": message_request()["messages"][0]["content"]}],
                }
            ]
        },
    ),
    ("other_route", "/v1/embeddings", chat(PAGE)),
]


@pytest.mark.parametrize(("reason", "path", "request_"), LEFT_ALONE, ids=[case[0] for case in LEFT_ALONE])
def test_what_is_not_a_sure_lookup_goes_out_byte_for_byte(server, reader, reason, path, request_):
    body = json.dumps(request_, indent=3).encode()
    reply = server.http.post(path, content=body)
    assert (reply.headers["x-qcuegraph-action"], reply.headers["x-qcuegraph-reason"]) == ("forwarded", reason)
    assert reader.received[0].body == body


def test_several_images_each_get_a_view_or_none_does(server, reader):
    for second, action in (unique_note("pair"), "rewritten"), (b"not an image, but long enough to count", "forwarded"):
        request = edited(
            lambda _, parts, second=second: parts.append({"type": "image_url", "image_url": as_url(second)})
        )
        assert server.http.post(CHAT, json=request).headers["x-qcuegraph-action"] == action
    assert [image.height < 400 for image in reader.received[0].images] == [True, True]
    assert reader.received[1].json == request


def test_headers_turn_rewriting_off_or_set_a_budget(server, reader):
    assert (
        server.http.post(CHAT, json=chat(PAGE), headers={"X-QCueGraph-Mode": "off"}).headers["x-qcuegraph-reason"]
        == "off"
    )
    capped = server.http.post(CHAT, json=chat(PAGE), headers={"X-QCueGraph-Max-Image-Tokens": "14"})
    assert int(capped.headers["x-qcuegraph-tokens-after"]) <= 14
    assert not [name for sent in reader.received for name in sent.headers if "qcuegraph" in name]


def test_shadow_mode_forwards_and_counts_what_it_would_save(server, reader):
    server.http.post(CHAT, json=chat(PAGE), headers={"X-QCueGraph-Mode": "shadow"})
    assert reader.received[0].json == chat(PAGE)
    assert 0 < eventually(lambda: server.metric("image_tokens_total", use="shadow", image="view")) < 300
    assert server.metric("image_tokens_total", use="shadow", image="page") == 4819


def test_a_late_image_goes_out_as_it_is_and_only_its_graph_is_kept(reader, redis_server):
    with Server(reader_url=reader.url, redis_url=redis_server.url, sidecar_deadline_s=0.05) as hasty:
        assert hasty.http.post(CHAT, json=chat(PAGE)).headers["x-qcuegraph-reason"] == "deadline"
        eventually(lambda: hasty.metric("pages_ingested_total"))
        eventually(lambda: hasty.http.post(CHAT, json=chat(PAGE)).headers["x-qcuegraph-action"] == "rewritten")
        (key,) = redis_server.client.keys()
        assert b"original" not in redis_server.client.hkeys(key)
        assert hasty.post("/observe", hashlib.sha256(PAGE).hexdigest()).status_code == 404
        assert hasty.post("/render", hasty.upload(PAGE)).status_code == 200
        assert hasty.metric("pages_ingested_total") == 1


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
    ],
)
def test_no_path_leads_outside_the_readers_base(server, reader, path):
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("GET", path)
        assert (connection.getresponse().status, reader.received) == (422, [])


def test_no_header_steers_a_request(server, reader):
    server.http.get(
        "/v1/models", headers={"Host": "other.invalid", "X-Forwarded-Host": "other.invalid", "X-Original-URL": "/admin"}
    )
    assert "other.invalid" not in str(reader.received[0].headers)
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
            through_chat(keyed.url, False)
        assert keyed.http.post("/v1/messages", json={}).json()["error"]["type"] == "authentication_error"
        assert keyed.http.get("/v1/models", headers={"Authorization": "Bearer ours"}).status_code == 401
        assert keyed.http.get("/v1/models", headers={"X-QCueGraph-Key": "ours"}).status_code == 200
        assert "ours" not in str([sent.headers for sent in reader.received]) + keyed.log
