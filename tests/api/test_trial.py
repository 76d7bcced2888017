"""The trial, as an operator and a caller meet it."""

import asyncio
import json
from contextlib import contextmanager

import pytest
from aiohttp import web

from tests.api.test_sidecar import CHAT_PATH, every_dialect, is_compact, sdk, text_of
from tests.sidecar.bodies import CHAT, MESSAGES, PAGE, PHOTO, RESPONSES
from tests.support.pages import NOTE, TABLE, pdf_of
from tests.support.reader import answering_by_size, files_in, open_stream, replying
from tests.support.servers import Server, command, eventually

pytestmark = pytest.mark.slow

TRIAL = {"sidecar_mode": "shadow", "sidecar_trial_share": 1, "sidecar_focus": False}
ROUND = 5


@pytest.fixture(scope="module")
def trial(scripted):
    with Server(reader_url=scripted.url, **TRIAL) as server:
        yield server


@contextmanager
def counting(server, requests):
    """Gives how much a metric has grown, once the trials of that many requests have ended."""
    before, ended_before = server.samples(), server.trials_ended()
    yield lambda name, **labels: server.metric(name, **labels) - server.metric(name, before, **labels)
    eventually(lambda: server.trials_ended() == ended_before + requests)


def ask_a_round(server, request, **headers):
    """One at a time, so that the reader's script is followed in order."""
    replies = []
    for _ in range(ROUND):
        with counting(server, 1):
            replies.append(server.http.post(CHAT_PATH, json=request, headers=headers))
    return replies


@pytest.mark.parametrize("stream", [False, True])
@every_dialect
def test_four_in_five_are_asked_again_rewritten_and_one_unchanged(trial, reader, dialect, stream):
    request = dialect.asking(**dialect.keeping_nothing, **dialect.tool("save_invoice"))
    with counting(trial, ROUND) as grown, sdk(trial, dialect) as calls:
        for _ in range(ROUND):
            assert text_of(calls.create(stream=stream, **request), dialect, stream) == "$963.60"
    assert sorted(is_compact(*sent.images) for sent in reader.received) == [False] * 6 + [True] * 4
    assert grown("trials_total", second="rewritten", result="same", reason="compact") == 4
    assert grown("trials_total", second="unchanged", result="same") == 1
    assert grown("sidecar_requests_total", action="shadow") == ROUND
    has_usage = not (stream and dialect is CHAT)
    assert grown("trial_tokens_total", call="second", kind="input") == 70 * ROUND * has_usage


def test_the_caller_gets_the_originals_reply_and_no_content_is_kept(trial, reader):
    reader.script += [answering_by_size('{"total": 742.1, "payer": "Zed"}', '{"total": 142.1, "payer": "Zed"}')] * 10
    with counting(trial, ROUND) as grown:
        replies = ask_a_round(trial, CHAT.asking(), Authorization="Bearer k", **{"Idempotency-Key": "once"})
    assert all("742.1" in reply.text and reply.headers["x-qcuegraph-action"] == "forwarded" for reply in replies)
    assert [sent.body for sent in reader.received[::2]] == [reply.request.content for reply in replies]
    assert [sent.headers.get("idempotency-key") for sent in reader.received] == ["once", None] * ROUND
    assert {sent.headers["authorization"] for sent in reader.received} == {"Bearer k"}

    rewritten = {"model": "qwen2.5-vl", "second": "rewritten"}
    assert grown("trials_total", result="different", **rewritten) == grown("trials_total", result="different") == 4
    assert [grown("trial_fields_total", result=result, **rewritten) for result in ("same", "different")] == [4, 4]
    inputs = [grown("trial_tokens_total", call=call, kind="input", **rewritten) for call in ("original", "second")]
    assert inputs == [4 * 1000, 4 * 200]
    assert [path.name for path in trial.folder.iterdir()] == ["log"]
    assert "Zed" not in trial.log + trial.http.get("/metrics").text


@pytest.mark.parametrize(
    ("reason", "dialect", "fields"),
    [
        ("stored", RESPONSES, {}),
        ("stored", RESPONSES, {"store": False, "previous_response_id": "r"}),
        ("stored", CHAT, {"store": True}),
        ("vendor_tools", RESPONSES, {"store": False, "tools": [{"type": "mcp", "server_label": "shop"}]}),
        ("vendor_tools", MESSAGES, {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
        ("vendor_tools", MESSAGES, {"mcp_servers": [{"type": "url", "name": "shop"}]}),
        ("vendor_tools", CHAT, {"web_search_options": {}}),
        ("vendor_tools", CHAT, {"tools": [{"googleSearch": {}}]}),
        ("vendor_tools", CHAT, {"model": f"{CHAT.model}:online"}),
        ("unknown_fields", CHAT, {"session_id": "s"}),
        ("unknown_fields", CHAT, {"models": ["other:online"]}),
        ("not_rewritten", CHAT, {"data": PHOTO}),
    ],
)
def test_a_request_that_may_have_an_effect_is_asked_once(trial, reader, reason, dialect, fields):
    with counting(trial, 1) as grown:
        assert trial.http.post(f"/v1/{dialect.name}", json=dialect.asking(**fields)).status_code == 200
    assert (len(reader.received), grown("trials_skipped_total", reason=reason)) == (1, 1)


@pytest.mark.parametrize(
    ("dialect", "turn"),
    [
        (RESPONSES, {"type": "additional_tools", "role": "developer", "tools": [{"type": "mcp"}]}),
        (RESPONSES, {"type": "tool_search_output", "tools": [{"type": "mcp"}]}),
        (MESSAGES, {"role": "system", "content": [{"type": "tool_addition", "tool": {}}]}),
    ],
)
def test_so_is_one_that_brings_tools_in_among_its_turns(trial, reader, dialect, turn):
    request = dialect.request(turn, dialect.user(dialect.image(), "Total?"), **dialect.keeping_nothing)
    with counting(trial, 1) as grown:
        trial.http.post(f"/v1/{dialect.name}", json=request)
    assert (len(reader.received), grown("trials_skipped_total", reason="unknown_fields")) == (1, 1)


def test_a_field_that_only_shapes_the_reply_is_no_obstacle(trial, reader):
    tools = [{"type": "namespace", "name": "bills", **RESPONSES.tool("save")}]
    request = RESPONSES.asking(store=False, include=["reasoning.encrypted_content"], tools=tools)
    with counting(trial, 1):
        trial.http.post("/v1/responses", json=request)
    assert len(reader.received) == 2


def test_so_is_one_with_signed_thinking_or_whose_caller_opts_out_or_that_only_counts_tokens(trial, reader):
    thought = MESSAGES.request(MESSAGES.user(MESSAGES.image()), MESSAGES.tool_call(), MESSAGES.tool_result("ok"))
    with counting(trial, 1) as grown:
        trial.http.post(CHAT_PATH, json=CHAT.asking(), headers={"X-QCueGraph-Mode": "off"})
        trial.http.post("/v1/messages/count_tokens", json=MESSAGES.asking())
        trial.http.post("/v1/messages", json=thought)
    assert (len(reader.received), grown("trials_skipped_total", reason="signed_thinking")) == (3, 1)


def test_so_is_one_that_fails_or_whose_caller_leaves(trial, reader):
    async def never_finishing(request):
        stream = await open_stream(request)
        await stream.write(b'data: {"choices": [{"delta": {"content": "$9"}}]}\n\n')
        await asyncio.sleep(60)

    reader.script += [replying(429), never_finishing]
    with counting(trial, 2) as grown:
        assert trial.http.post(CHAT_PATH, json=CHAT.asking()).status_code == 429
        with trial.http.stream("POST", CHAT_PATH, json=CHAT.asking(stream=True)) as reply:
            next(reply.iter_raw())
    assert (len(reader.received), grown("trials_skipped_total", reason="no_first_reply")) == (2, 2)


def test_a_second_call_never_reaches_the_caller_however_it_ends(trial, reader):
    async def compressed_if_allowed(_):
        reply = web.json_response({"choices": [{"message": {"content": "$963.60"}}]})
        reply.enable_compression()
        return reply

    for second in replying(400), replying(429), replying(500), replying(200, b"<html>"), compressed_if_allowed:
        reader.script += [compressed_if_allowed, second]
    with counting(trial, ROUND) as grown:
        assert all("$963.60" in reply.text for reply in ask_a_round(trial, CHAT.asking()))
    assert [grown("trials_total", result=result) for result in ("rejected", "failed", "same")] == [1, 3, 1]


def test_the_caller_does_not_wait_for_the_second_call_and_disagreements_are_kept_in_a_named_folder(reader, tmp_path):
    folder, may_answer = tmp_path / "new" / "kept", asyncio.Event()

    async def when_allowed(request):
        await may_answer.wait()
        return await answering_by_size('{"a": 1}', '{"a": 7}')(request)

    reader.script += ['{"a": 1}', when_allowed] * ROUND
    with Server(reader_url=reader.url, sidecar_trial_dir=folder, **TRIAL) as server, counting(server, ROUND):
        for number in range(1, ROUND + 1):
            server.http.post(CHAT_PATH, json=CHAT.asking(), headers={"Authorization": "Bearer sk-secret"})
            eventually(lambda: len(reader.received) == 2 * number)  # noqa: B023
        reader.loop.call_soon_threadsafe(may_answer.set)

    kept = list(folder.iterdir())
    assert len(kept) == 4
    files = {path.name: path.read_bytes() for path in kept[0].iterdir()}
    report = json.loads(files["comparison.json"])
    assert (report["different_fields"], report["second_reply"]["text"]) == (["/a"], '{"a": 7}')
    assert [files["original-1.png"]] == files_in(files["original-request.json"]) == [PAGE]
    assert [files["rewritten-1.png"]] == files_in(files["rewritten-request.json"]) != [PAGE]
    assert b"sk-secret" not in b"".join(files.values())
    assert kept[0].stat().st_mode & 0o077 == 0


def test_a_pdf_is_asked_about_again_as_its_pages(reader, tmp_path):
    pdf = pdf_of([NOTE, TABLE])
    reader.script += ["$742.10", "$142.10"] * ROUND
    with Server(reader_url=reader.url, sidecar_trial_dir=tmp_path, **TRIAL) as server:
        ask_a_round(server, CHAT.request(CHAT.user(CHAT.pdf(pdf), "What is the balance due?")))
    assert [files_in(sent.body) for sent in reader.received[::2]] == [[pdf]] * ROUND
    assert sorted(len(files_in(sent.body)) for sent in reader.received[1::2]) == [1, 2, 2, 2, 2]
    assert [path.read_bytes() for path in tmp_path.glob("*/original-1.pdf")] == [pdf] * ROUND
    assert len(list(tmp_path.glob("*/rewritten-2.*"))) == 4


def test_shadow_mode_alone_asks_nothing_twice(server, reader):
    before = server.metric("sidecar_requests_total", action="shadow")
    server.http.post(CHAT_PATH, json=CHAT.asking(), headers={"X-QCueGraph-Mode": "shadow"})
    eventually(lambda: server.metric("sidecar_requests_total", action="shadow") > before)
    assert (len(reader.received), server.trials_ended()) == (1, 0)


def test_a_trial_that_cannot_run_as_set_is_refused_at_start(tmp_path):
    assert "QCUEGRAPH_SIDECAR_MODE=shadow" in command("serve", "--port", 0, sidecar_trial_share=0.1).stderr
    (tmp_path / "file").touch()
    refused = command("serve", "--port", 0, sidecar_trial_dir=tmp_path / "file", **TRIAL)
    assert "QCUEGRAPH_SIDECAR_TRIAL_DIR" in refused.stderr
