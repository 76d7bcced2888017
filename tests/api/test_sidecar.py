"""Rewriting as the vendors' SDKs meet it, with real workers. tests/sidecar has the policy's many cases."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import anthropic
import httpx2
import openai
import psutil
import pytest
from PIL import Image

from qcuegraph.sidecar.writing import STORED_PAGE_NOTE
from tests.sidecar.bodies import (
    ASKED,
    ASKS_FOR_BOX,
    CHAT,
    EVERY_DIALECT,
    MARK,
    MESSAGES,
    PAGE,
    PHOTO,
    RESPONSES,
    STATEMENT,
    note,
    opened,
)
from tests.support.outsized import padded_png
from tests.support.pages import NOTE, TABLE, pdf_of, saved
from tests.support.reader import files_in, replying
from tests.support.servers import Server, eventually

pytestmark = pytest.mark.slow

CHAT_PATH = "/v1/chat/completions"
CACHED = {"prompt_cache_key": "k"}  # so that a lookup is not focused
every_dialect = pytest.mark.parametrize("dialect", EVERY_DIALECT, ids=lambda dialect: dialect.name)


@contextmanager
def sdk(server, dialect, **options):
    """The part of the official SDK that speaks the dialect."""
    if dialect is MESSAGES:
        with anthropic.Anthropic(base_url=server.url, api_key="callers", **options) as client:
            yield client.messages
    else:
        with openai.OpenAI(base_url=f"{server.url}/v1", api_key="callers", **options) as client:
            yield client.responses if dialect is RESPONSES else client.chat.completions


def text_of(reply, dialect, stream):
    if dialect is MESSAGES and stream:
        return "".join(event.delta.text for event in reply if event.type == "content_block_delta")
    if dialect is MESSAGES:
        return reply.content[0].text
    if dialect is RESPONSES:
        return "".join(getattr(event, "delta", "") for event in reply) if stream else reply.output_text
    return "".join(chunk.choices[0].delta.content for chunk in reply) if stream else reply.choices[0].message.content


def facts(reply, *names):
    return [reply.headers.get(f"x-qcuegraph-{name}") for name in names]


def is_compact(image):
    return image.width * image.height < note().width * note().height / 3


@pytest.mark.parametrize("stream", [False, True])
@every_dialect
def test_the_official_sdks_get_their_answers_from_a_compact_page(server, reader, dialect, stream):
    request = dialect.asking(system="Be brief.", **dialect.tool("save_invoice"), **dialect.schema("total"))
    with sdk(server, dialect) as calls:
        assert text_of(calls.create(stream=stream, **request), dialect, stream) == "$963.60"
    (sent,) = reader.received
    assert is_compact(*sent.images)
    assert ASKED.encode() in sent.body
    assert "callers" in sent.headers.get("authorization", sent.headers.get("x-api-key"))
    assert "own-secret" not in str(sent.headers)


@every_dialect
def test_a_lookup_is_focused_and_its_follow_up_gets_the_compact_page(server, reader, dialect):
    request = dialect.looking_up()
    turns = [dialect.user(dialect.image(STATEMENT), ASKED), dialect.assistant(), dialect.user("And the date?")]
    with sdk(server, dialect) as calls:
        # On a busy machine the page may be read too late for the first try.
        eventually(lambda: facts(calls.with_raw_response.create(**request), "reason") == ["focus"], timeout_s=30)
        follow_up = calls.with_raw_response.create(**dialect.request(*turns, **dialect.keeping_nothing))
    assert facts(follow_up, "reason") == ["compact"]
    (focused,), (compact,) = (sent.images for sent in reader.received[-2:])
    assert focused.width * focused.height <= compact.width * compact.height / 2
    assert server.metric("sidecar_files_total", reason="focus")


def test_a_focused_view_is_the_one_that_render_gives_and_its_page_is_not_stored(reader, redis_server):
    with Server(reader_url=reader.url, redis_url=redis_server.url) as replica:
        eventually(lambda: facts(replica.http.post(CHAT_PATH, json=CHAT.looking_up()), "reason") == ["focus"], 30)
        assert replica.post("/observe", hashlib.sha256(STATEMENT).hexdigest()).status_code == 404
        assert redis_server.client.keys() == []
        assert files_in(reader.received[-1].body) == [replica.post("/render", replica.upload(STATEMENT)).content]


def test_while_the_ocr_worker_hangs_lookups_get_the_compact_page(reader):
    with Server(reader_url=reader.url) as replica:
        (ocr_worker,) = set(replica.children()) - {sidecar_worker(replica)}
        ocr_worker.suspend()
        for page in STATEMENT, PAGE:  # the first meets the deadline, and the second finds no idle worker
            reply = replica.http.post(CHAT_PATH, json=CHAT.looking_up(data=page))
            assert (reply.status_code, facts(reply, "reason")) == (200, ["compact"])
        ocr_worker.resume()
        eventually(lambda: facts(replica.http.post(CHAT_PATH, json=CHAT.looking_up()), "reason") == ["focus"], 30)
        assert replica.metric("pages_ingested_total") == 1


def test_an_agent_that_sends_back_the_sdks_own_replies_keeps_its_earlier_turns(server, reader):
    turns = [MESSAGES.user(MESSAGES.pdf(pdf_of([NOTE, TABLE])) | MARK, ASKED)]
    call = json.dumps({"id": "m", "type": "message", **MESSAGES.tool_call()}).encode()
    reader.script.append(replying(body=call, Content_Type="application/json"))
    with sdk(server, MESSAGES) as calls:
        for turn in MESSAGES.tool_result(MESSAGES.image()), MESSAGES.user(ASKS_FOR_BOX), MESSAGES.user("Thanks."), None:
            turns += [MESSAGES.assistant(calls.create(**MESSAGES.request(*turns)).content), turn]
    histories = [sent.json["messages"] for sent in reader.received]
    assert all(histories[-1][: len(history)] == history for history in histories)
    *pages, pdf, page = files_in(reader.received[-1].body)
    assert (len(pages), pdf[:4], page) == (3, b"%PDF", PAGE)


@pytest.mark.parametrize("stream", [False, True])
def test_a_stored_follow_up_that_needs_the_original_is_told_so_and_can_attach_it_again(server, reader, stream):
    before = server.metric("sidecar_requests_total", action="rewritten", reason="stored_page_note")
    with sdk(server, RESPONSES) as calls:
        stored = {"model": RESPONSES.model, "previous_response_id": calls.create(**RESPONSES.asking()).id}
        about_words = calls.with_raw_response.create(input="What was the gross margin?", **stored)
        about_place = calls.with_raw_response.create(input=ASKS_FOR_BOX, stream=stream, **stored)
        assert text_of(about_place.parse(), RESPONSES, stream) == "$963.60"
        with_file = calls.with_raw_response.create(**RESPONSES.asking(ASKS_FOR_BOX, **stored))
    assert [facts(reply, "action", "reason") for reply in (about_words, about_place, with_file)] == [
        ["forwarded", "no_image"],
        ["rewritten", "stored_page_note"],
        ["forwarded", "coordinates"],
    ]
    first, _, noted, last = reader.received
    assert (is_compact(*first.images), files_in(last.body)) == (True, [PAGE])
    assert noted.json == {"input": [RESPONSES.user(ASKS_FOR_BOX, STORED_PAGE_NOTE)], "stream": stream, **stored}
    assert [STORED_PAGE_NOTE.encode() in sent.body for sent in reader.received] == [False, False, True, False]
    assert server.metric("sidecar_requests_total", action="rewritten", reason="stored_page_note") == before + 1


@pytest.mark.parametrize("dialect", [MESSAGES, RESPONSES], ids=lambda dialect: dialect.name)
def test_a_token_count_is_of_what_would_be_sent(server, reader, dialect):
    request = {name: value for name, value in dialect.asking().items() if name != "max_tokens"}
    before = server.metric("image_tokens_total")
    with sdk(server, dialect) as calls:
        (calls.count_tokens if dialect is MESSAGES else calls.input_tokens.count)(**request)
    assert is_compact(*reader.received[0].images)
    assert server.metric("image_tokens_total") == before


def test_azures_sdk_is_served_by_its_deployments_name(reader):
    resource = reader.url.removesuffix("/v1")
    with (
        Server(reader_url=resource) as sidecar,
        openai.AzureOpenAI(azure_endpoint=sidecar.url, api_key="callers", api_version="2025-04-01") as azure,
        openai.OpenAI(base_url=f"{sidecar.url}/openai/v1", api_key="callers") as plain,
    ):
        azure.chat.completions.create(**CHAT.asking(model="invoices-gpt-5.5"))
        azure.responses.create(**RESPONSES.asking())
        plain.chat.completions.create(**CHAT.asking())
    assert [sent.target for sent in reader.received] == [
        "/base/openai/deployments/invoices-gpt-5.5/chat/completions?api-version=2025-04-01",
        "/base/openai/responses?api-version=2025-04-01",
        "/base/openai/v1/chat/completions",
    ]
    assert all(is_compact(*sent.images) for sent in reader.received)
    assert reader.received[0].headers["api-key"] == "callers"


@pytest.mark.parametrize(("skew", "mode"), [(0, "L"), (3, "L"), (0, "RGB")])
def test_the_view_is_the_one_that_render_gives(server, reader, skew, mode):
    image = note("render", mode=mode, ink="navy", paper="white")
    page = saved(image.rotate(skew, Image.Resampling.BICUBIC, fillcolor="white"))
    server.http.post(CHAT_PATH, json=CHAT.asking(data=page, **CACHED))
    rendered = server.post("/render", server.upload(page), view="compact").content
    assert files_in(reader.received[0].body) == [rendered]
    assert is_compact(opened(rendered))


def test_the_headers_and_counters_take_in_a_forwarded_photograph_and_usage_is_the_readers(server, reader):
    def counted():
        return [server.metric("image_tokens_total", use="sidecar", image=image) for image in ("page", "view")]

    def send(*files):
        reply = server.http.post(CHAT_PATH, json=CHAT.request(CHAT.user(*map(CHAT.image, files))))
        assert reply.json()["usage"] == {"prompt_tokens": 70, "completion_tokens": 5, "total_tokens": 75}
        return facts(reply, "action", "reason"), list(map(int, facts(reply, "tokens-before", "tokens-after")))

    (rewritten, page), (forwarded, photo) = send(PAGE), send(PHOTO)
    assert (rewritten, forwarded) == (["rewritten", "compact"], ["forwarded", "photo"])
    assert (page[0] > page[1], photo[0]) == (True, photo[1])
    start, (_, both), end = counted(), send(PAGE, PHOTO), counted()
    assert both == [page[0] + photo[0], page[1] + photo[1]] == [end[0] - start[0], end[1] - start[1]]


@pytest.mark.parametrize(
    ("reason", "path", "question", "headers"),
    [
        ("coordinates", CHAT_PATH, ASKS_FOR_BOX, {}),
        ("other_route", "/v1/embeddings", ASKED, {}),
        ("off", CHAT_PATH, ASKED, {"X-QCueGraph-Mode": "off"}),
        ("shadow", CHAT_PATH, ASKED, {"X-QCueGraph-Mode": "Shadow"}),
    ],
)
def test_what_is_left_alone_reaches_the_reader_byte_for_byte(server, reader, reason, path, question, headers):
    body, before = (
        json.dumps(CHAT.asking(question), indent=3).encode(),
        server.metric("sidecar_files_total", reason=reason),
    )
    reply = server.http.post(path, content=body, headers=headers)
    assert (facts(reply, "action", "reason"), reader.received[0].body) == (["forwarded", reason], body)
    if path == CHAT_PATH:
        eventually(lambda: server.metric("sidecar_files_total", reason=reason) > before, timeout_s=20)


def test_a_header_caps_the_tokens_and_does_not_reach_the_reader(server, reader):
    capped = server.http.post(CHAT_PATH, json=CHAT.asking(), headers={"X-QCueGraph-Max-Image-Tokens": "14"})
    assert int(*facts(capped, "tokens-after")) <= 14
    assert not [name for name in reader.received[0].headers if "qcuegraph" in name]


@pytest.mark.parametrize("header", [{"X-QCueGraph-Max-Image-Tokens": "0"}, {"X-QCueGraph-Mode": "on"}])
def test_a_wrong_header_is_refused_by_name(server, reader, header):
    reply = server.http.post(CHAT_PATH, json=CHAT.asking(), headers=header)
    assert (reply.status_code, reader.received) == (422, [])
    assert reply.json()["error"]["message"].startswith(*header)


def test_a_caller_cannot_turn_on_what_the_operator_only_shadows(reader):
    with Server(reader_url=reader.url, sidecar_mode="shadow") as shadow:
        shadow.http.post(CHAT_PATH, json=CHAT.asking(), headers={"X-QCueGraph-Mode": "rewrite"})
        assert reader.received[0].json == CHAT.asking()
        would_cost = eventually(lambda: shadow.metric("image_tokens_total", use="shadow", image="view"))
        assert would_cost < shadow.metric("image_tokens_total", use="shadow", image="page") / 2


def test_every_replica_sends_the_same_bytes_under_load_after_a_restart_and_with_nothing_stored(
    server, reader, redis_server
):
    requests = [CHAT.asking(data=saved(note(f"load {number}")), **CACHED) for number in range(6)]
    requests.append(CHAT.request(CHAT.user(CHAT.pdf(pdf_of([NOTE, TABLE])))))

    def bodies_from(replica, order):
        reader.received.clear()
        with ThreadPoolExecutor(len(order)) as callers:
            replies = list(callers.map(lambda request: replica.http.post(CHAT_PATH, json=request), order))
        assert {reply.headers["x-qcuegraph-action"] for reply in replies} == {"rewritten"}
        return {sent.body for sent in reader.received}

    expected = bodies_from(server, requests * 3)
    assert len(expected) == len(requests)
    for order in requests, requests[::-1]:
        with Server(reader_url=reader.url, redis_url=redis_server.url, sidecar_cache_mb=1) as replica:
            assert bodies_from(replica, order) == expected
    assert redis_server.client.keys() == []


def sidecar_worker(server):
    """Workers that read uploads run at a lower priority."""
    own_priority = psutil.Process(server.process.pid).nice()
    (worker,) = [child for child in server.children() if child.nice() == own_priority]
    return worker


def test_a_worker_that_is_killed_in_the_middle_of_a_request_changes_nothing(server, reader):
    request = CHAT.asking(data=saved(note("killed")), **CACHED)
    with Server(reader_url=reader.url) as replica, ThreadPoolExecutor(1) as caller:
        worker = sidecar_worker(replica)
        worker.suspend()
        reply = caller.submit(replica.http.post, CHAT_PATH, json=request)
        with pytest.raises(TimeoutError):
            reply.result(timeout=0.5)
        worker.kill()
        assert facts(reply.result(), "action") == ["rewritten"]
    server.http.post(CHAT_PATH, json=request)
    assert reader.received[0].body == reader.received[1].body


def test_a_worker_that_hangs_gives_a_429_which_the_sdk_tries_again(reader):
    with Server(reader_url=reader.url, page_timeout_s=4) as replica:
        sidecar_worker(replica).suspend()
        with sdk(replica, MESSAGES) as calls:
            assert calls.with_raw_response.create(**MESSAGES.asking()).retries_taken == 1
        assert replica.metric("request_seconds_count", status="429") == 1
    (sent,) = reader.received
    assert is_compact(*sent.images)


def test_when_too_many_files_wait_each_sdk_gets_its_own_rate_limit_error(reader):
    """Each request has eight files waiting at a time, for a worker that never answers."""

    def crowd(number):
        return CHAT.request(CHAT.user(*(CHAT.image(padded_png(8, f"{number}.{place}")) for place in range(8))))

    with ThreadPoolExecutor(140) as callers, Server(reader_url=reader.url) as replica:
        sidecar_worker(replica).suspend()
        for number in range(140):
            callers.submit(httpx2.post, replica.url + CHAT_PATH, json=crowd(number), timeout=60, verify=False)
        eventually(lambda: replica.metric("sidecar_requests_total", action="refused"), timeout_s=30)
        for dialect, error in (CHAT, openai), (RESPONSES, openai), (MESSAGES, anthropic):
            with (
                sdk(replica, dialect, max_retries=0, timeout=10) as calls,
                pytest.raises(error.RateLimitError) as refusal,
            ):
                calls.create(**dialect.asking())
            assert refusal.value.response.json()["error"]["type"] == "rate_limit_error"
            assert "retry-after" in refusal.value.response.headers
    assert reader.received == []
