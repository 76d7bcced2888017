import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web
from openai.types.chat import ChatCompletion

from qcuegraph.views.profiles import Profiles
from tests.support.pages import BALANCE, NOTE, holds, pdf_of, report
from tests.support.reader import replying, whole_reply
from tests.support.servers import Server, free_port

pytestmark = pytest.mark.slow

OTHER_FIELDS = {"created": 0, "model": "m", "object": "chat.completion"}  # that the SDK requires of a completion


def test_the_reader_gets_the_view_and_its_answer_is_cited(server, sample, reader):
    reply = server.post("/answer", sample).json()
    (sent,), view = reader.received, reply["observation"]["view"]
    assert (reply["answer"], reply["escalated"], reply["usage"]["prompt_tokens"]) == ("$963.60", False, 70)
    assert [(each["page"], each["text"]) for each in reply["citations"]] == [(1, "$963.60")]
    assert holds([reply["citations"][0]["box"]], BALANCE)
    assert (sent.target, sent.headers["authorization"], sent.json["model"]) == (
        "/base/v1/chat/completions",
        "Bearer own-secret",
        "test",
    )
    assert sent.images[0].size == (view["width"], view["height"])


@pytest.mark.parametrize("first", ["I cannot find that in the image.", "$12,345.67"])
def test_a_refusal_or_an_unsupported_answer_is_asked_again_with_the_page(server, sample, reader, first):
    reader.script += [first, "$963.60"]
    reply = server.post("/answer", sample).json()
    assert (reply["answer"], reply["escalated"], reply["usage"]["calls"], reply["usage"]["total_tokens"]) == (
        "$963.60",
        True,
        2,
        150,
    )
    compact = server.observe(sample, view="compact")["view"]
    assert reader.received[1].images[0].size == (compact["width"], compact["height"])


@pytest.mark.parametrize("options", [{"escalate": False}, {"max_image_tokens": 64}, {"view": "full"}])
def test_it_is_not_asked_again_where_that_is_off_or_useless(server, sample, reader, options):
    reader.script.append("$12,345.67")
    reply = server.post("/answer", sample, **options).json()
    assert (reply["answer"], reply["citations"], len(reader.received)) == ("$12,345.67", [], 1)


def test_several_questions_get_their_own_answers(server, sample, reader):
    async def by_question(request):
        return web.json_response(whole_reply("", "EJ-20417" if "invoice number" in await request.text() else "$963.60"))

    reader.script += [by_question] * 2
    reply = server.http.post(
        "/answer", json={"document": sample, "questions": ["What is the invoice number?", "What is the balance due?"]}
    )
    assert [each["citations"][0]["text"] for each in reply.json()["answers"]] == ["EJ-20417", "$963.60"]


def test_a_short_document_whose_page_is_in_doubt_is_shown_whole(server, reader):
    other = [(text.replace("742.10", "88.00"), x, y) for text, x, y in NOTE]
    reader.script.append("$88.00")
    reply = server.post("/answer", server.upload(pdf_of([[("Contents", 99, 99)], NOTE, other]))).json()
    assert (reply["pages_shown"], reply["citations"][0]["page"]) == ([1, 2, 3], 3)


def test_one_pages_answer_is_never_given_as_the_documents(server, reader):
    long = server.post("/answer", server.upload(report(101)), "How many tables are there?").json()
    assert (long["answer"], reader.received) == (None, [])
    assert "101 pages" in long["note"]
    partial = server.post("/answer", server.upload(report(12)), "Which balance is the highest?").json()
    assert (partial["pages_shown"][0], "not from all 12" in partial["note"]) == (7, True)
    reader.received.clear()
    short = server.post("/answer", server.upload(pdf_of([NOTE] * 3)), "How many tables are there?").json()
    assert (short["pages_shown"], len(reader.received[0].images)) == ([1, 2, 3], 3)


@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [
        (replying(429, Retry_After="7"), 429, "reader_busy"),
        (replying(500), 502, "reader_failed"),
        (replying(401, b"bad key own-secret"), 502, "reader_failed"),
        (replying(200, b"<html>"), 502, "reader_failed"),
        (replying(200, b'{"choices": []}'), 502, "reader_failed"),
        (replying(200, b'{"choices": [{"text": "7"}]}'), 502, "reader_failed"),
        (replying(delay_s=30), 504, "reader_timeout"),
    ],
)
def test_a_readers_fault_is_a_clear_error(server, sample, reader, fault, status, code):
    reader.script.append(fault)
    reply = server.post("/answer", sample)
    assert (reply.status_code, reply.json()["code"], reply.headers.get("retry-after")) == (
        status,
        code,
        "7" if status == 429 else None,
    )
    assert "own-secret" not in reply.text + server.log


def test_a_missing_or_unreachable_reader_is_named():
    with Server() as bare, Server(reader_url=f"http://127.0.0.1:{free_port()}/v1", reader_model="m") as refused:
        assert "QCUEGRAPH_READER_URL" in bare.post("/answer", bare.upload(pdf_of([NOTE]))).json()["detail"]
        assert "QCUEGRAPH_READER_URL" in bare.http.get("/v1/models").json()["error"]["message"]
        reply = refused.post("/answer", refused.upload(pdf_of([NOTE])))
        assert (reply.status_code, reply.json()["code"]) == (502, "reader_unreachable")


def test_calls_in_flight_are_capped(reader):
    in_flight = []

    async def slow(_):
        in_flight.append(in_flight[-1] + 1 if in_flight else 1)
        await asyncio.sleep(0.2)
        in_flight.append(in_flight[-1] - 1)
        return web.json_response(whole_reply("", "$742.10"))

    reader.script += [slow] * 8
    with Server(reader_url=reader.url, reader_model="m", reader_max_calls=2) as capped, ThreadPoolExecutor(8) as pool:
        document = capped.upload(pdf_of([NOTE]))
        assert set(pool.map(lambda _: capped.post("/answer", document).status_code, range(8))) == {200}
    assert max(in_flight) == 2


def finishing(reason, **message):
    completion = whole_reply("", None)
    completion["choices"][0] |= {"message": {"role": "assistant", **message}, "finish_reason": reason}
    return replying(200, ChatCompletion.model_validate(completion | OTHER_FIELDS).to_json().encode())


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [
        (finishing("length", content="The total is 96"), "cut off", 1),
        (finishing("stop", content="<think>It may be $963.60"), "cut off", 1),
        (finishing("stop", content=None, refusal="I cannot help."), "refused", 1),
        (finishing("stop", content=None), "empty", 2),
    ],
)
def test_a_reply_that_is_no_answer_is_not_given_as_one(server, sample, reader, reply, cause, calls):
    reader.script += [reply] * 2
    answer = server.post("/answer", sample).json()
    assert (answer["answer"], answer["citations"], answer["usage"]["calls"]) == (None, [], calls)
    assert cause in answer["note"]


async def like_a_reasoning_model(request):
    refused = (await request.json()).keys() & {"temperature", "max_tokens"}
    if not refused:
        return web.json_response(whole_reply("", "$742.10"))
    name = refused.pop()
    error = {"message": f"Unsupported value: '{name}'", "type": "invalid_request_error", "param": name}
    return web.json_response({"error": error}, status=400)


def test_the_defaults_suit_a_model_that_takes_a_temperature_and_one_that_does_not(reader):
    reader.script += ["$742.10", *[like_a_reasoning_model] * 3]
    with Server(reader_url=reader.url, reader_model="m") as server:
        document = server.upload(pdf_of([NOTE]))
        assert [server.post("/answer", document).json()["answer"] for _ in range(3)] == ["$742.10"] * 3
        assert server.metric("reader_errors_total") == 0
    options = [each.json.keys() - {"model", "messages"} for each in reader.received]
    assert options == [{"temperature"}, {"temperature"}, set(), set()]


def test_the_operators_own_options_are_never_dropped(reader):
    reader.script += [like_a_reasoning_model] * 2
    with Server(reader_url=reader.url, reader_model="m", reader_options='{"temperature": 0}') as server:
        assert "QCUEGRAPH_READER_OPTIONS" in server.post("/answer", server.upload(pdf_of([NOTE]))).json()["detail"]


def test_the_calls_are_returned_only_where_they_are_asked_for(server, sample, reader):
    assert server.post("/answer", sample).json()["calls"] is None
    (call,) = server.post("/answer", sample, show_calls=True).json()["calls"]
    image, text = reader.received[-1].json["messages"][0]["content"]
    assert [view["image"] for view in call["views"]] == [image["image_url"]["url"]]
    assert text["text"] == call["prompt"]
    assert call["reply"] == "$963.60"
    several = {"document": sample, "questions": ["Who?", "When?"], "show_calls": True}
    assert server.http.post("/answer", json=several).status_code == 422


def test_the_least_budget_that_is_published_is_always_taken(server, sample):
    assert server.http.get("/reader").json() == {"is_set": True, "profile": "qwen2.5-vl", "min_image_tokens": 4}
    for name, profile in Profiles().by_name.items():
        for view in "auto", "compact", "full":
            options = {"reader_profile": name, "view": view, "max_image_tokens": profile.smallest_view_tokens}
            assert server.post("/observe", sample, **options).status_code == 200, options
