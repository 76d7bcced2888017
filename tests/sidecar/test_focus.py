"""A lookup in a single turn gets a focused view, unless something may depend on its bytes."""

import asyncio
import base64
import json
from types import SimpleNamespace

import pytest

from qcuegraph.errors import DamagedFile, ExtractionFailed
from qcuegraph.schemas import MAX_QUESTION_CHARACTERS
from qcuegraph.selection.evidence import ObjectEvidence, TextEvidence
from qcuegraph.service import SIDECAR_GRAPH_SHARE
from qcuegraph.settings import MB, Settings
from qcuegraph.sidecar import focuser, policy, recent
from qcuegraph.sidecar.dialects import DIALECTS
from tests.sidecar.bodies import (
    ASKED,
    ASKS_FOR_BOX,
    CHAT,
    MARK,
    MESSAGES,
    PAGE,
    PHOTO,
    RESPONSES,
    STATEMENT,
    opened,
)
from tests.sidecar.in_process import SHIPPED_PROFILES, Sidecar, converse
from tests.support.pages import NOTE, pdf_of

NOT_A_LOOKUP = "Transcribe the page as Markdown."


def lookup_in(dialect, request):
    conversation = DIALECTS[dialect.name].parse(request)
    profile = SHIPPED_PROFILES.for_model(conversation.model)
    return policy.lookup_to_focus(conversation, policy.decide(conversation, profile, None))


def in_turns(dialect, *turns, **more):
    return dialect.request(*turns, **dialect.keeping_nothing, **more)


def compact_page(sidecar, dialect):
    return sidecar.send(dialect, dialect.looking_up(NOT_A_LOOKUP)).files


def test_a_lookup_gets_a_focused_view_and_nothing_else_changes(sidecar, dialect):
    request = dialect.looking_up()
    sent, compact = sidecar.send(dialect, request), sidecar.send(dialect, dialect.looking_up(NOT_A_LOOKUP))
    (view,) = sent.files
    profile = SHIPPED_PROFILES.for_model(dialect.model)
    assert (sent.outcome.action, sent.reason, compact.reason) == ("rewritten", "focus", "compact")
    assert sent.outcome.tokens == (profile.tokens(*opened(STATEMENT).size), profile.tokens(*opened(view).size))
    assert sent.outcome.tokens.after <= compact.outcome.tokens.after / 2
    restored = json.dumps(sent.json).replace(*(base64.b64encode(data).decode() for data in (view, STATEMENT)))
    assert restored.replace("image/jpeg", "image/png") == json.dumps(request)


def test_a_focused_view_is_priced_at_its_detail(sidecar):
    sent = sidecar.send(
        RESPONSES, in_turns(RESPONSES, RESPONSES.user(RESPONSES.image(STATEMENT, detail="high"), ASKED))
    )
    profile = SHIPPED_PROFILES.for_model(RESPONSES.model).with_detail("high")
    assert sent.reason == "focus"
    assert sent.outcome.tokens == tuple(profile.tokens(*opened(data).size) for data in (STATEMENT, *sent.files))


def test_a_focused_view_keeps_to_the_callers_cap(sidecar):
    sent = sidecar.send(CHAT, CHAT.looking_up(), budget=12)
    assert (sent.reason, sent.outcome.tokens.after <= 12) == ("focus", True)


def test_the_question_takes_in_the_system_prompt(dialect):
    request = dialect.looking_up(system="Include the invoice number.")
    assert lookup_in(dialect, request).question == f"Include the invoice number.\n{ASKED}"


@pytest.mark.parametrize(
    "fields",
    [
        {"stream": True, "temperature": 0, "metadata": {"job": "7"}},
        {"tools": [], "response_format": None, "cache_control": None, "include": [], "background": False},
        {"thinking": {"type": "disabled"}, "model": "claude-sonnet-5"},
        {"model": "us.anthropic.claude-3-7-sonnet-20250219-v1:0"},
        {"reasoning": {"effort": "none"}},
        {"chat_template_kwargs": {"enable_thinking": False}},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_fields_that_bind_nothing_do_not_stand_in_the_way(dialect, fields):
    assert lookup_in(dialect, dialect.looking_up(**fields))


AUDIO = {"type": "input_audio", "input_audio": {"data": "QUJD", "format": "wav"}}
NOT_ELIGIBLE = {
    "no lookup": lambda d: d.looking_up(NOT_A_LOOKUP),
    "no text": lambda d: in_turns(d, d.user(d.image())),
    "a long text": lambda d: d.looking_up(ASKED + " " * MAX_QUESTION_CHARACTERS),
    "coordinates": lambda d: d.looking_up(ASKS_FOR_BOX),
    "a flat rate": lambda d: d.looking_up(model="gemini-3-pro"),
    "an earlier reply": lambda d: in_turns(d, d.user("Hello"), d.assistant("Hi"), d.user(d.image(), ASKED)),
    "a reply that is begun": lambda d: in_turns(d, d.user(d.image(), ASKED), d.assistant("It is")),
    "a tool's result": lambda d: in_turns(d, d.user(ASKED), d.tool_result(d.image())),
    "two images": lambda d: in_turns(d, d.user(d.image(), d.image(PHOTO), ASKED)),
    "a PDF beside the image": lambda d: in_turns(d, d.user(d.image(), d.pdf(pdf_of([NOTE])), ASKED)),
    "a part of another kind": lambda d: in_turns(d, d.user(d.image(), AUDIO, ASKED)),
    "an image in the system prompt": lambda d: in_turns(d, d.user(ASKED), system=[d.image()]),
    "a tool": lambda d: d.looking_up(**d.tool("save_invoice")),
    "a schema": lambda d: d.looking_up(**d.schema("total")),
    "JSON mode": lambda d: d.looking_up(response_format={"type": "json_object"}),
    "a mark on the image": lambda d: in_turns(d, d.user(d.image() | MARK, ASKED)),
    "a mark on the question": lambda d: in_turns(d, d.user(d.image(), d.text(ASKED) | MARK)),
    "a mark on the message": lambda d: in_turns(d, d.user(d.image(), ASKED) | MARK),
    "a mark on the system prompt": lambda d: d.looking_up(system=[d.text("Be brief.") | MARK]),
    "a key for the image": lambda d: in_turns(d, d.user(d.image() | {"uuid": "page-1"}, ASKED)),
    "a Claude that may think unasked": lambda d: d.looking_up(model="claude-sonnet-5"),
}
BINDING_FIELDS = [
    MARK,
    {"prompt_cache_key": "k"},
    {"prompt_cache_retention": "24h"},
    {"cache_salt": "s"},
    {"thinking": {"type": "adaptive"}},
    {"reasoning": {"effort": "low"}},
    {"reasoning_effort": "low"},
    {"include": ["reasoning.encrypted_content"]},
    {"store": True},
    {"previous_response_id": "r1"},
    {"conversation": "c1"},
    {"background": True},
    {"prompt": {"id": "p1"}},
    {"a_field_of_next_year": 1},
]


@pytest.mark.parametrize("kind", NOT_ELIGIBLE)
def test_any_other_request_is_not_eligible(dialect, kind):
    assert lookup_in(dialect, NOT_ELIGIBLE[kind](dialect)) is None


@pytest.mark.parametrize(
    "fields",
    [*BINDING_FIELDS, CHAT.tool("save_invoice"), CHAT.schema("total")],
    ids=lambda fields: next(iter(fields)),
)
def test_a_conversation_that_declares_itself_keeps_its_bytes_from_the_first_lookup_on(sidecar, dialect, fields):
    turns = [dialect.user(dialect.image(STATEMENT), ASKED), dialect.user("And the invoice number?")]
    first, _ = converse(sidecar, dialect, *turns, fields=dialect.keeping_nothing | fields)
    assert first.reason == "compact"


def test_a_response_is_stored_unless_the_caller_says_otherwise():
    assert [bool(lookup_in(RESPONSES, RESPONSES.asking(store=store))) for store in (None, False)] == [False, True]
    assert lookup_in(RESPONSES, RESPONSES.asking()) is None


def test_an_alias_that_is_given_claudes_profile_may_think_unasked():
    conversation = DIALECTS[MESSAGES.name].parse(MESSAGES.looking_up(model="invoices"))
    decisions = policy.decide(conversation, SHIPPED_PROFILES.named("claude"), None)
    assert policy.lookup_to_focus(conversation, decisions) is None


def test_a_follow_up_gets_the_compact_page(sidecar, dialect):
    first = dialect.user(dialect.image(STATEMENT), ASKED)
    assert sidecar.send(dialect, in_turns(dialect, first)).reason == "focus"
    second = sidecar.send(dialect, in_turns(dialect, first, dialect.assistant(), dialect.user(ASKED)))
    assert (second.reason, second.files) == ("compact", compact_page(sidecar, dialect))


@pytest.mark.parametrize(
    ("settings", "question", "options"),
    [
        ({"sidecar_focus": False}, ASKED, {}),
        ({}, ASKED, {"only_counts_tokens": True}),
        ({}, ASKED, {"mode": "off"}),
        ({}, NOT_A_LOOKUP, {}),
    ],
    ids=["the setting", "a token count", "the mode", "no lookup"],
)
def test_no_page_is_read_where_focus_is_ruled_out(settings, question, options):
    sidecar = Sidecar(**settings)
    sent = sidecar.send(CHAT, CHAT.looking_up(question), **options)
    assert (sent.reason, sidecar.ocr_pool.calls) == (options.get("mode", "compact"), 0)


def test_a_lookup_that_the_gate_doubts_gets_the_compact_page(sidecar):
    request = CHAT.looking_up("What is the patient's blood type?")
    sent = sidecar.send(CHAT, request)
    assert lookup_in(CHAT, request)
    assert (sent.reason, sent.files) == ("compact", compact_page(sidecar, CHAT))


@pytest.mark.parametrize(
    ("evidence", "content", "reason", "budget", "is_sent"),
    [
        (TextEvidence, "text", "anchored", None, True),
        (TextEvidence, "text", "inferred", None, True),
        (TextEvidence, "text", "token_budget", 50, True),
        (TextEvidence, "text", "token_budget", None, False),
        (TextEvidence, "photo", "scene_text", None, False),
        (ObjectEvidence, "photo", "detected", None, False),
    ],
)
def test_only_a_focused_view_of_a_documents_text_is_sent(evidence, content, reason, budget, is_sent):
    page, found = SimpleNamespace(content=content), evidence((0, 0, 9, 9), [], 1)
    selection = SimpleNamespace(strategy="focus", evidence=found, page=page, reason=reason, confidence=0.99)
    assert policy.sends_focused_view(selection, budget) is is_sent


@pytest.mark.parametrize(
    ("confidence", "budget", "is_sent"), [(0.87, None, False), (0.9, None, True), (0.87, 50, True)]
)
def test_a_view_that_only_just_passed_the_gate_is_not_sent_since_there_is_no_second_call(confidence, budget, is_sent):
    page, found = SimpleNamespace(content="text"), TextEvidence((0, 0, 9, 9), [], 1)
    selection = SimpleNamespace(strategy="focus", evidence=found, page=page, reason="anchored", confidence=confidence)
    assert policy.sends_focused_view(selection, budget) is is_sent


@pytest.mark.anyio
@pytest.mark.parametrize(("data", "reason"), [(PHOTO, "photo"), (PAGE[:2000], "damaged_file")], ids=["photo", "damage"])
async def test_what_is_no_page_goes_out_as_it_came_without_waiting_to_be_read(monkeypatch, data, reason):
    monkeypatch.setattr(focuser, "DEADLINE_S", None)
    sidecar = Sidecar()
    sidecar.ocr_pool.gate = asyncio.Event()
    sent = await sidecar.rewrite(CHAT, CHAT.looking_up(data=data))
    assert (sent.reason, sent.is_untouched) == (reason, True)
    await sidecar.rewriter.close()


def test_with_no_idle_worker_a_new_page_is_compact_and_one_that_was_read_is_focused():
    sidecar = Sidecar()
    for has_idle_worker, reason, calls in (False, "compact", 0), (True, "focus", 1), (False, "focus", 1):
        sidecar.ocr_pool.has_idle_worker = has_idle_worker
        assert (sidecar.send(CHAT, CHAT.looking_up()).reason, sidecar.ocr_pool.calls) == (reason, calls)


def test_lookups_past_the_limit_get_the_compact_page(monkeypatch):
    monkeypatch.setattr(focuser, "MAX_LOOKUPS_IN_HAND", 0)
    assert Sidecar().send(CHAT, CHAT.looking_up()).reason == "compact"


def test_an_evaluation_waits_for_a_worker():
    sidecar = Sidecar()
    sidecar.ocr_pool.has_idle_worker = False
    assert sidecar.send(CHAT, CHAT.looking_up(), waits_for_ocr=True).reason == "focus"


@pytest.mark.parametrize("failure", [ExtractionFailed("It crashed."), OSError("No memory to start a process.")])
def test_a_page_whose_worker_failed_is_compact_and_is_focused_the_next_time(failure):
    sidecar = Sidecar()
    sidecar.ocr_pool.failures = [failure]
    assert [sidecar.send(CHAT, CHAT.looking_up()).reason for _ in range(2)] == ["compact", "focus"]


@pytest.mark.parametrize("failures", [[DamagedFile("It is cut off.")], [ExtractionFailed("It crashed.")] * 2])
def test_a_page_that_cannot_be_read_does_not_keep_a_worker_busy(monkeypatch, failures):
    monkeypatch.setattr(recent, "RETRY_FACTOR", 10**9)
    sidecar = Sidecar()
    sidecar.ocr_pool.failures = list(failures)
    assert {sidecar.send(CHAT, CHAT.looking_up()).reason for _ in range(4)} == {"compact"}
    assert sidecar.ocr_pool.calls == len(failures)


def test_a_fault_of_the_services_own_still_gives_the_compact_page():
    sidecar = Sidecar()
    sidecar.ocr_pool.failures = [ZeroDivisionError()]
    assert sidecar.send(CHAT, CHAT.looking_up()).reason == "compact"


@pytest.mark.anyio
async def test_a_page_that_is_read_too_late_is_there_for_the_next_question(monkeypatch):
    sidecar = Sidecar()
    sidecar.ocr_pool.gate = asyncio.Event()
    for deadline_s, reason in (1, "compact"), (None, "focus"):
        monkeypatch.setattr(focuser, "DEADLINE_S", deadline_s)
        assert (await sidecar.rewrite(CHAT, CHAT.looking_up())).reason == reason
        sidecar.ocr_pool.gate.set()
    assert sidecar.ocr_pool.calls == 1


def test_a_page_is_read_once_for_each_tenant_and_dropped_once_it_has_lain_unused(monkeypatch):
    sidecar = Sidecar()
    for tenant, keep_s, calls in ("acme", 600, 1), ("acme", 600, 1), ("globex", 600, 2), ("globex", -1, 3):
        monkeypatch.setattr(recent, "KEEP_S", keep_s)
        sidecar.focuser.sweep()
        sidecar.send(CHAT, CHAT.looking_up(), tenant=tenant)
        assert sidecar.ocr_pool.calls == calls


def test_the_default_cache_holds_the_graphs_of_three_hundred_pages():
    """So a hundredth of their share holds three. Each tenant's copy of the page is an entry of its own."""
    sidecar = Sidecar(cache_bytes=round(SIDECAR_GRAPH_SHARE * Settings().sidecar_cache_mb * MB / 100))
    first, again = ([sidecar.send(CHAT, CHAT.looking_up(), tenant=tenant) for tenant in "abc"] for _ in range(2))
    assert sidecar.ocr_pool.calls == 3
    assert {(sent.reason, sent.outcome.body) for sent in first + again} == {("focus", first[0].outcome.body)}


def test_the_counters_say_focus_and_shadow_mode_counts_the_same_tokens():
    real, shadow = Sidecar(), Sidecar()
    before, after = real.send(CHAT, CHAT.looking_up()).outcome.tokens
    assert real.counts("sidecar_requests") == {("rewritten", "focus"): 1}
    assert real.counts("sidecar_files") == {("focus", "true"): 1}
    assert real.counts("image_tokens") == {("sidecar", "page"): before, ("sidecar", "view"): after}
    assert shadow.send(CHAT, CHAT.looking_up(), mode="shadow").is_untouched
    assert shadow.counts("sidecar_requests") == {("shadow", "focus"): 1}
    assert [shadow.counts("image_tokens")[use, "view"] for use in ("sidecar", "shadow")] == [before, after]
