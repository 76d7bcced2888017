"""A follow-up to a stored response has no file in it, and the reader's server may hold only the compact page."""

import pytest

from qcuegraph.sidecar.writing import STORED_PAGE_NOTE
from tests.sidecar.bodies import ASKED, ASKS_FOR_BOX, CHAT, PAGE, RESPONSES
from tests.sidecar.in_process import Sidecar, converse

STORED = {"previous_response_id": "resp_1"}
NOTE = RESPONSES.text(STORED_PAGE_NOTE)
ASKING = RESPONSES.user(ASKS_FOR_BOX)


def following_up(*turns, **more):
    return RESPONSES.request(*turns or [ASKING], **STORED | more)


@pytest.mark.parametrize("history", [STORED, {"conversation": "conv_1"}, {"conversation": {"id": "conv_1"}}])
@pytest.mark.parametrize("question", [ASKS_FOR_BOX, "How wide are the page margins?", "Click on the Pay button."])
def test_a_follow_up_that_needs_the_original_gets_a_note_and_nothing_else_changes(sidecar, history, question):
    usual = {"system": "Be brief.", "store": False, **RESPONSES.tool("save_invoice"), **history}
    sent = sidecar.send(RESPONSES, RESPONSES.request(RESPONSES.user(question), **usual))
    assert (sent.outcome.action, sent.reason, sent.outcome.tokens) == ("rewritten", "stored_page_note", None)
    assert sent.json == RESPONSES.request(RESPONSES.user(question, NOTE), **usual)


@pytest.mark.parametrize("written", [ASKS_FOR_BOX, [{"role": "user", "content": ASKS_FOR_BOX}]])
def test_a_question_that_is_a_bare_string_gets_the_note_too(sidecar, written):
    assert sidecar.send(RESPONSES, following_up(input=written)).turns == [RESPONSES.user(ASKS_FOR_BOX, NOTE)]


WITHOUT_NOTE = {
    "a question about what the page says": following_up(RESPONSES.user("What was the gross margin?")),
    "no stored turns": following_up(previous_response_id=None),
    "no input": following_up(input=None),
    "a computer tool": following_up(tools=[{"type": "computer"}]),
    "a tool of the caller's that clicks": following_up(**RESPONSES.tool("click")),
    "a schema with a position": following_up(**RESPONSES.schema("x", "y")),
    "a model that gives boxes": following_up(model="gui-qwen2.5-vl"),
    "instructions that ask for boxes": following_up(system="Give a bounding box with each answer."),
    "a developer's message that does": following_up({"role": "developer", "content": ASKS_FOR_BOX}, ASKING),
    "a tool's result": following_up(RESPONSES.tool_result(ASKS_FOR_BOX)),
    "a tool's result and the agent's prompt": following_up(RESPONSES.tool_result("Done."), ASKING),
    "a model with no profile": following_up(model="mystery"),
    "a flat rate": following_up(model="gemini-3-pro"),
    "images that the caller sizes": following_up(mm_processor_kwargs={"max_pixels": 10**6}),
    "its own image": following_up(RESPONSES.user(RESPONSES.image(), ASKS_FOR_BOX)),
    "its own stored image": following_up(RESPONSES.user({"type": "input_image", "file_id": "f1"}, ASKS_FOR_BOX)),
}


@pytest.mark.parametrize("case", WITHOUT_NOTE)
def test_any_other_follow_up_goes_out_as_it_came(sidecar, case):
    sent = sidecar.send(RESPONSES, WITHOUT_NOTE[case])
    assert (sent.outcome.action, sent.is_untouched) == ("forwarded", True)
    assert sent.reason in ("no_image", "coordinates", "not_inline")


@pytest.mark.parametrize(("history", "notes"), [(STORED, 1), ({}, 0)])
@pytest.mark.parametrize("turn", [RESPONSES.user, RESPONSES.tool_result])
def test_pages_that_follow_stored_turns_are_compacted_with_one_note(sidecar, history, notes, turn):
    pages = turn(RESPONSES.image(), RESPONSES.image(), "And on these pages?")
    sent = sidecar.send(RESPONSES, RESPONSES.request(pages, **history))
    assert (sent.reason, len(sent.files), PAGE in sent.files) == ("compact", 2, False)
    assert sent.outcome.body.count(STORED_PAGE_NOTE.encode()) == notes


def test_the_note_and_the_page_are_all_that_changes_in_a_follow_up_with_a_page(sidecar):
    sent = sidecar.send(RESPONSES, following_up(RESPONSES.user(RESPONSES.image(), ASKED)))
    (compact,) = sidecar.send(RESPONSES, RESPONSES.asking()).files
    assert sent.json == following_up(RESPONSES.user(NOTE, RESPONSES.image(compact), ASKED))


def test_another_dialects_field_of_the_same_name_is_no_stored_conversation(sidecar):
    assert sidecar.send(CHAT, CHAT.request(CHAT.user(ASKS_FOR_BOX), conversation="c1")).is_untouched


@pytest.mark.parametrize("question", [ASKS_FOR_BOX, "Give the bounding box of the stamp in that image."])
@pytest.mark.parametrize(
    ("mode", "counted"),
    [
        ("rewrite", ("rewritten", "stored_page_note")),
        ("shadow", ("shadow", "stored_page_note")),
        ("off", ("forwarded", "no_image")),
    ],
)
def test_the_note_is_written_only_in_rewrite_mode_and_counts_as_no_file(question, mode, counted):
    sidecar = Sidecar()
    assert sidecar.send(RESPONSES, following_up(RESPONSES.user(question)), mode).is_untouched is (mode != "rewrite")
    assert sidecar.counts("sidecar_requests") == {counted: 1}
    assert sidecar.counts("sidecar_files") == sidecar.counts("image_tokens") == {}


def test_the_note_stays_on_its_turn_where_a_caller_sends_the_later_turns_itself(sidecar):
    turns = [RESPONSES.user(ASKED), ASKING, RESPONSES.user(RESPONSES.image(), "Here it is."), ASKING]
    last = converse(sidecar, RESPONSES, *turns, fields=STORED)[-1]
    assert [NOTE in turn["content"] for turn in last.turns if turn["role"] == "user"] == [False, True, False, False]
    assert last.files == [PAGE]
