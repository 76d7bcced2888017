"""`max_image_tokens` outranks the gate, and the observation says when it did."""

import pytest

from tests.support.observing import document_of, observe, texts
from tests.support.pages import NOTE, PROSE, TABLE, measured


def test_a_budget_that_the_view_fits_changes_nothing():
    for question in "What is the revenue of West?", "What is the revenue?":
        assert observe(TABLE + PROSE, question, max_image_tokens=5000) == observe(TABLE + PROSE, question)


def test_a_sure_view_that_is_only_made_smaller_keeps_its_reason():
    found = observe(NOTE, "What is the balance due?", max_image_tokens=8)
    assert (found.reason, texts(found), found.view.tokens <= 8) == ("anchored", ["$742.10", "Balance due"], True)


def test_under_a_tight_budget_fewer_lines_are_shown_large_enough_to_read():
    question = "What is the revenue of West?"
    free, tight = (observe(TABLE + PROSE, question, max_image_tokens=budget) for budget in (None, 12))
    assert (tight.view.legible, tight.view.tokens <= 12) == (True, True)
    assert (texts(tight)[0], len(tight.nodes) < len(free.nodes) / 2) == (texts(free)[0], True)
    assert tight.confidence < free.confidence
    assert (free.reason, tight.reason) == ("anchored", "anchored" if tight.confidence >= 0.85 else "token_budget")


def test_with_the_gate_off_the_budget_overrules_nothing():
    found = observe(TABLE + PROSE, "What is the revenue?", max_image_tokens=30, gate=False)
    assert (found.reason, found.confidence < 0.85) == ("anchored", True)


@pytest.mark.parametrize(
    ("question", "doubt"), [("Who is the author?", "low_confidence"), ("What breed is the spaniel?", "no_anchor")]
)
def test_a_page_too_small_to_read_gives_way_to_the_best_guess(question, doubt):
    roomy, tight = (observe(NOTE + PROSE, question, max_image_tokens=budget) for budget in (3000, 30))
    assert (roomy.strategy, roomy.reason, roomy.view.legible) == ("full", doubt, True)
    assert (tight.strategy, tight.reason, tight.view.tokens <= 30) == ("focus", "token_budget", True)


def test_a_question_about_the_whole_page_is_never_answered_from_a_guess():
    found = observe(NOTE + PROSE, "Summarise this.", max_image_tokens=30)
    assert (found.strategy, found.reason, found.view.legible) == ("full", "global_question", False)


def test_a_compact_page_is_sized_for_each_budget_and_reader_in_turn():
    document = document_of(measured(TABLE))
    asked = [{"max_image_tokens": 30}, {"max_image_tokens": 70}, {"max_image_tokens": 70, "reader_profile": "claude"}]
    in_turn = [observe(document, "Summarise it.", view="compact", **options).view for options in asked]
    assert in_turn == [observe(measured(TABLE), "Summarise it.", view="compact", **options).view for options in asked]
    assert in_turn[0].tokens <= 30 < in_turn[1].tokens


def test_a_cap_too_large_for_a_float_is_no_cap():
    assert observe(NOTE, "What is the balance due?", max_image_tokens=10**400).view.legible
