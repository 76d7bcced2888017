"""A page is not focused on the strength of a reading that lacks letters."""

import pytest

from tests.support.observing import observe
from tests.support.pages import NOTE, PROSE

BALANCE = "What is the balance due?"


def note_with(old, new):
    return [(text.replace(old, new), x, y) for text, x, y in NOTE + PROSE]


@pytest.mark.parametrize("policy", ["auto", "paper"])
def test_evidence_with_an_unread_sign_gives_way_to_its_page(policy):
    observation = observe(note_with("$", "\ufffd"), BALANCE, policy=policy)
    assert (observation.strategy, observation.reason) == ("full", "unreadable_text")


def test_an_unread_letter_elsewhere_costs_no_focus():
    assert observe(note_with("area 7", "ar\ufffda 7"), BALANCE).strategy == "focus"


def test_unread_signs_all_over_a_page_leave_its_words_to_be_searched():
    assert observe(note_with("area ", "area \ufffd"), BALANCE).strategy == "focus"


@pytest.mark.parametrize("policy", ["auto", "paper"])
def test_a_page_whose_words_lack_letters_is_shown_whole_though_the_evidence_has_all_of_its_own(policy):
    observation = observe(note_with("committee", "c\ufffdmmittee"), BALANCE, policy=policy)
    assert (observation.strategy, observation.reason) == ("full", "unreadable_text")


def test_the_same_letters_from_a_text_layer_are_focused():
    lines = [(text.replace("$", "₹"), x, y) for text, x, y in note_with("committee", "hội đồng")]
    assert observe(lines, BALANCE).strategy == "focus"


def test_a_count_is_still_told_from_a_lookup():
    assert observe(note_with("$", "\ufffd"), "List all the amounts due").reason == "global_question"


def test_under_a_cap_a_legible_guess_beats_an_illegible_page_unless_the_page_cannot_be_searched():
    one_sign, many_words = note_with("$", "\ufffd"), note_with("committee", "c\ufffdmmittee")
    reasons = [observe(lines, BALANCE, max_image_tokens=24).reason for lines in (one_sign, many_words)]
    assert reasons == ["token_budget", "unreadable_text"]
