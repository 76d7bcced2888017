import asyncio

import pytest

from qcuegraph.sidecar.conversation import Attachment, Conversation, Turn
from qcuegraph.sidecar.policy import LeaveAlone
from tests.support.observing import document_of, observe, service
from tests.support.pages import NOTE, PROSE, TABLE, graph_of

BALANCE = "What is the balance due?"
IMAGE = Attachment("image", {}, base64="QUJD")


def asking(question=BALANCE, attachments=(IMAGE,), before=(), model="qwen2.5-vl", is_cache_marked=False, **facts):
    return Conversation(model, [*before, Turn("user", [question], list(attachments), is_cache_marked)], **facts)


def decide(conversation, pages=(NOTE,), budget=None, **settings):
    """The rewrite, or the reason why there is none."""
    policy = service(**settings).sidecar_policy
    try:
        lookup = policy.find_lookup(conversation, budget)
        return asyncio.run(policy.choose_views(lookup, [document_of(page) for page in pages]))
    except LeaveAlone as decision:
        return decision.reason


def test_a_sure_lookup_is_rewritten():
    rewrite = decide(asking(f"{BALANCE} Answer with one word.", before=[Turn("system", ["Be brief."], [], True)]))
    assert (rewrite.reason, rewrite.tokens.before, rewrite.tokens.after < 100) == ("anchored", 4819, True)


LEFT_ALONE = [
    ("no_image", asking(attachments=[])),
    ("multi_turn", asking(before=[Turn("other", ["Hello"])])),
    ("multi_turn", asking(before=[Turn("user", ["Hello"])])),
    ("other_media", asking(attachments=[IMAGE, Attachment("other", {})])),
    ("other_media", asking(before=[Turn("system", [], [IMAGE])])),
    ("cache_marked", asking(is_cache_marked=True)),
    ("cache_marked", asking(uses_cache=True)),
    ("tools", asking(has_tools=True)),
    ("structured_output", asking(output_schema={"type": "json_object"})),
    ("stored_response", asking(is_stored=True)),
    ("low_detail", asking(attachments=[Attachment("image", {}, "QUJD", "low")])),
    ("reader_options", asking(has_image_options=True)),
    ("not_inline", asking(attachments=[IMAGE, Attachment("image", {})])),
    ("many_images", asking(attachments=[IMAGE] * 9)),
    ("no_question", asking(f"{BALANCE} Who sent it?")),
    ("no_question", asking(before=[Turn("system", ["Always transcribe the page first."])])),
    ("no_question", asking("What is " + "very " * 400 + "late?")),
    ("global_question", asking("List the items.")),
    ("unrecognised_question", asking("Balance due")),
    ("unknown_model", asking(model="mystery")),
]


@pytest.mark.parametrize(("reason", "conversation"), LEFT_ALONE, ids=[reason for reason, _ in LEFT_ALONE])
def test_much_is_left_alone_before_any_image_is_read(reason, conversation):
    with pytest.raises(LeaveAlone, match=reason):
        service().sidecar_policy.find_lookup(conversation)


def test_a_view_that_observe_would_give_may_not_be_sure_enough_for_the_sidecar():
    question = "What is the value?"
    found = observe(TABLE + PROSE, question)
    assert (found.strategy, 0.85 <= found.confidence < 0.9) == ("focus", True)
    assert decide(asking(question), [TABLE + PROSE]) == "low_confidence"
    assert decide(asking(question), [TABLE + PROSE], sidecar_confidence=0.85).reason == found.reason


def test_the_operators_threshold_is_held_against_the_reported_confidence():
    confidence = observe(NOTE, BALANCE).confidence
    assert decide(asking(), sidecar_confidence=confidence - 0.001).reason == "anchored"
    assert decide(asking(), sidecar_confidence=confidence + 0.001) == "low_confidence"


@pytest.mark.parametrize("content", ["chart", "photo"])
def test_one_image_that_needs_its_page_keeps_all_as_they_are_at_any_threshold(content):
    pages = [NOTE, graph_of(NOTE, content=content)]
    assert decide(asking(attachments=[IMAGE] * 2), pages, sidecar_confidence=0) == content


def test_a_budget_is_shared_among_the_images():
    assert decide(asking(attachments=[IMAGE] * 2), [NOTE] * 2, budget=30).tokens.after <= 30


def test_a_view_that_saves_nothing_is_not_sent_even_within_a_budget():
    assert decide(asking(model="gemini-3"), budget=2000) == "no_saving"
