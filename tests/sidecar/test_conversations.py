"""Each request of a conversation must begin with exactly what the reader was sent before.

The exception, a first turn that may be focused, is in test_focus.py.
"""

import asyncio
import json

import pytest

from qcuegraph.errors import Busy, ExtractionFailed
from qcuegraph.sidecar import compactor, recent
from tests.sidecar.bodies import (
    ASKED,
    ASKS_FOR_BOX,
    CHAT,
    MARK,
    MESSAGES,
    OTHER_PAGE,
    PAGE,
    PHOTO,
    RESPONSES,
    note,
)
from tests.sidecar.in_process import Sidecar, converse
from tests.support.pages import saved
from tests.support.servers import eventually


@pytest.mark.parametrize("budget", [None, 150])
def test_later_turns_with_more_images_change_nothing_before_them(sidecar, dialect, budget):
    turns = [
        dialect.user(dialect.image(), ASKED),
        dialect.user("Summarise it."),
        dialect.user(dialect.image(PHOTO), dialect.image(OTHER_PAGE), "And these?"),
    ]
    last = converse(sidecar, dialect, *turns, budget=budget)[-1]
    assert [data in (PAGE, PHOTO, OTHER_PAGE) for data in last.files] == [False, True, False]


@pytest.mark.parametrize("question", [ASKS_FOR_BOX, "How wide are the page margins?"])
def test_a_later_turn_that_needs_the_original_is_given_it_too_and_once(sidecar, dialect, question):
    turns = [
        dialect.user(dialect.image() | MARK, dialect.image(PHOTO), ASKED),
        {"role": "user", "content": question},
        dialect.user(ASKS_FOR_BOX, dialect.image(OTHER_PAGE)),
        dialect.user("Thanks."),
    ]
    first, second, _, last = converse(sidecar, dialect, *turns)
    asked, label, original = second.turns[-1]["content"]
    assert (asked, original) == (dialect.text(question), dialect.image())
    assert label["text"].startswith("Attachment 1 ")
    assert last.files == [first.files[0], PHOTO, PAGE, OTHER_PAGE]
    assert second.outcome.tokens.after > second.outcome.tokens.before


def test_a_need_in_a_later_system_message_is_met_in_the_users_next_turn(sidecar):
    turns = [CHAT.user(CHAT.image()), {"role": "developer", "content": ASKS_FOR_BOX}, CHAT.user("Go on.")]
    assert converse(sidecar, CHAT, *turns)[-1].turns[-1]["content"][-1] == CHAT.image()


def test_an_original_that_was_sent_first_stays_in_the_turns_after(sidecar, dialect):
    turns = [dialect.user(dialect.image(), ASKS_FOR_BOX), dialect.user(ASKED)]
    assert converse(sidecar, dialect, *turns)[-1].is_untouched


@pytest.mark.parametrize(
    ("dialect", "turn"),
    [
        (RESPONSES, {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": "ok", "stderr": ""}]}),
        (RESPONSES, {"type": "reasoning", "summary": [], "content": None}),
        (RESPONSES, {"id": "an item that is stored"}),
        (CHAT, {"role": "user", "content": ["a bare string", {"image_url": {"url": "https://images.invalid/a"}}]}),
        (CHAT, {"role": "user", "content": [{"type": "text", "text": None}, {"type": "image_url", "image_url": 7}]}),
        (CHAT, {"role": "user", "content": None}),
        (CHAT, {"role": "user", "content": "cut off \ud83d"}),
        (MESSAGES, {"role": "user", "content": [{"type": "document"}, {"type": "tool_result", "content": None}]}),
    ],
)
def test_an_odd_turn_passes_as_it_is_and_changes_nothing_before_it(sidecar, dialect, turn):
    last = converse(sidecar, dialect, dialect.user(dialect.image()), turn)[-1]
    assert (last.reason, last.turns[-1]) == ("compact", turn)


@pytest.mark.parametrize("limit", ["max_images", "max_request_mb"])
def test_the_latest_originals_are_repeated_where_not_all_would_fit(sidecar, sidecar_with_limits, limit):
    turns = [MESSAGES.user(MESSAGES.image(), MESSAGES.image(OTHER_PAGE)), MESSAGES.user(ASKS_FOR_BOX)]
    _, whole = converse(sidecar, MESSAGES, *turns)
    just_too_low = {"max_images": len(whole.files) - 1, "max_request_mb": (len(whole.outcome.body) - 1) / 1e6}
    _, second = converse(sidecar_with_limits(**{limit: just_too_low[limit]}), MESSAGES, *turns)
    assert second.files[2:] == [OTHER_PAGE]
    assert "cannot be shown" in second.turns[-1]["content"][1]["text"]


def test_a_very_large_original_is_not_repeated_into_a_crowd(sidecar_with_limits):
    sidecar = sidecar_with_limits(crowded_images=1, crowded_long_px=1000)
    _, second = converse(sidecar, MESSAGES, MESSAGES.user(MESSAGES.image()), MESSAGES.user(ASKS_FOR_BOX))
    assert (second.reason, len(second.files)) == ("compact", 1)


def test_a_fax_stays_as_it_is_where_its_compact_page_would_pass_the_byte_limit(sidecar, sidecar_with_limits):
    fax = saved(note().convert("1"), optimize=True)
    request = MESSAGES.asking(data=fax)
    assert len(sidecar.send(MESSAGES, request).files[0]) > len(fax)
    tight = sidecar_with_limits(max_request_mb=len(json.dumps(request, indent=3)) / 1e6)
    sent = tight.send(MESSAGES, request)
    assert (sent.reason, sent.is_untouched) == ("reader_limits", True)


def test_a_cache_too_small_for_any_page_gives_the_same_bytes(sidecar):
    forgetful = Sidecar(cache_bytes=1)
    bodies = {each.send(CHAT, CHAT.asking()).outcome.body for each in (sidecar, forgetful, forgetful)}
    assert (len(bodies), forgetful.pool.calls) == (1, 2)


def test_a_page_is_compacted_once_for_each_tenant():
    sidecar = Sidecar()
    for tenant, calls in ("acme", 1), ("acme", 1), ("globex", 2):
        sidecar.send(CHAT, CHAT.asking(), tenant=tenant)
        assert sidecar.pool.calls == calls


def test_a_page_is_dropped_from_memory_once_it_has_lain_unused(monkeypatch):
    sidecar = Sidecar()
    for keep_s, calls in (600, 1), (600, 1), (-1, 2):
        monkeypatch.setattr(recent, "KEEP_S", keep_s)
        sidecar.compactor.sweep()
        sidecar.send(CHAT, CHAT.asking())
        assert sidecar.pool.calls == calls


@pytest.mark.parametrize("failure", [ExtractionFailed("It crashed."), OSError("No memory to start a process.")])
def test_a_workers_failure_asks_for_a_retry_and_does_not_send_the_original(failure):
    sidecar = Sidecar()
    sidecar.pool.failures = [failure]
    with pytest.raises(Busy):
        sidecar.send(CHAT, CHAT.asking())
    assert sidecar.send(CHAT, CHAT.asking()).reason == "compact"


def test_a_file_that_fails_again_is_left_alone_for_a_while(monkeypatch):
    monkeypatch.setattr(recent, "RETRY_FACTOR", 10**9)
    sidecar = Sidecar()
    sidecar.pool.failures = [ExtractionFailed("It crashed.")] * 2
    with pytest.raises(Busy):
        sidecar.send(CHAT, CHAT.asking())
    for _ in range(2):
        sent = sidecar.send(CHAT, CHAT.asking())
        assert (sent.reason, sent.is_untouched, sent.outcome.tokens.before > 0) == ("extraction_failed", True, True)


def test_a_file_that_has_failed_is_compacted_once_the_fault_has_passed():
    sidecar = Sidecar()
    sidecar.pool.failures = [ExtractionFailed("It crashed.")] * 2
    with pytest.raises(Busy):
        sidecar.send(CHAT, CHAT.asking())
    assert sidecar.send(CHAT, CHAT.asking()).reason == "extraction_failed"
    eventually(lambda: sidecar.send(CHAT, CHAT.asking()).reason == "compact", timeout_s=20)


@pytest.mark.anyio
async def test_when_full_a_new_page_is_refused_and_all_else_goes_on(monkeypatch):
    monkeypatch.setattr(compactor, "MAX_FILES_IN_HAND", 1)
    monkeypatch.setattr(compactor, "MAX_WAITING_FILES", 0)
    sidecar, new_page = Sidecar(), CHAT.asking(data=saved(note("C-3")))
    await sidecar.rewrite(CHAT, CHAT.asking())
    sidecar.pool.gate = asyncio.Event()
    held = [asyncio.create_task(sidecar.rewrite(CHAT, CHAT.asking(data=OTHER_PAGE))) for _ in range(3)]
    while sidecar.pool.calls < 2:
        await asyncio.sleep(0.01)

    with pytest.raises(Busy):
        await sidecar.rewrite(CHAT, new_page)
    assert (await sidecar.rewrite(CHAT, CHAT.asking())).reason == "compact"
    assert (await sidecar.rewrite(CHAT, CHAT.asking(ASKS_FOR_BOX))).outcome.tokens.before > 0
    sidecar.pool.gate.set()
    assert {sent.reason for sent in await asyncio.gather(*held)} == {"compact"}
    assert (sidecar.pool.calls, sidecar.counts("sidecar_requests")["refused", "busy"]) == (2, 1)
