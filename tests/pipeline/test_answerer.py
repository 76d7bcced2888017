"""Which pages the reader gets, and what happens when it asks for more."""

from itertools import groupby

import numpy as np
import pytest

from tests.support.asking import answer, chapters, drawn_document, profile_with
from tests.support.pages import NOTE, PROSE, TABLE

BALANCE, VAGUE = "What is the balance due?", "How much do we owe?"


def long_report():
    return drawn_document(*chapters(12, page_7=NOTE))


def one_page():
    return drawn_document([*NOTE, *((text, x, y + 400) for text, x, y in TABLE + PROSE)])


def letter_height(view):
    """In pixels, from the rows that have ink."""
    has_ink = np.asarray(view.convert("L")).min(axis=1) < 160
    return np.median([len(list(rows)) for is_ink, rows in groupby(has_ink) if is_ink])


def test_a_sure_page_is_shown_alone_with_no_outline():
    found, script = answer(long_report(), BALANCE, "$742.10")
    assert (found.pages_shown, found.citations[0].page, "outline" in script.prompts[0].text) == ([7], 7, False)


def test_in_doubt_the_reader_gets_the_outline_and_then_the_pages_that_it_names():
    found, script = answer(long_report(), VAGUE, "SHOW PAGES 7, 99", "$742.10")
    first, second = script.prompts
    assert ("7: Harbour Supply Company" in first.text, len(first.views), "outline" in second.text) == (True, 2, False)
    assert (found.answer, found.pages_shown, found.citations[0].page, found.escalated) == ("$742.10", [7], 7, True)
    assert (found.usage.calls, found.usage.prompt_tokens) == (2, 140)
    assert found.usage.image_tokens == sum(
        round(each.width / 28) * round(each.height / 28) for call in (0, 1) for each in script.images(call)
    )


def test_in_doubt_a_short_document_goes_whole():
    found, script = answer(drawn_document(*chapters(5, page_4=NOTE)), VAGUE, "$742.10")
    assert (found.pages_shown, found.citations[0].page, len(script.prompts)) == ([1, 2, 3, 4, 5], 4, 1)


def test_a_question_about_every_page_gets_them_all_where_the_reader_can_take_them(tmp_path):
    count = "How many tables are there?"
    found, _ = answer(long_report(), count, "None")
    assert (found.answer, found.pages_shown, found.note) == ("None", list(range(1, 13)), None)
    for limit in "max_images = 11", "max_call_tokens = 100", "max_request_mb = 0.001":
        found, script = answer(long_report(), count, "None", settings=profile_with(tmp_path, limit))
        assert (found.answer, "all 12 pages" in found.note, script.prompts) == (None, True, [])


def test_both_pages_that_a_question_names_are_shown():
    assert set(answer(long_report(), "What changed on pages 3 and 9?", "Nothing")[0].pages_shown) == {3, 9}


def test_a_phrase_leads_to_its_page_and_what_was_shown_stays():
    found, script = answer(long_report(), VAGUE, "SHOW TEXT balance due", "$742.10")
    assert (found.pages_shown[-1], script.prompts[1].views[:-1]) == (7, script.prompts[0].views)


def test_a_phrase_is_sought_with_the_words_that_a_question_would_drop():
    often = [("Phone", 100, 200), ("Charge the phone before you pair the phone.", 100, 300)]
    once = [("Then touch Find my Phone on the watch.", 100, 300)]
    manual = drawn_document(*chapters(12, page_3=often, page_5=often, page_7=often, page_9=once))
    found, _ = answer(manual, "Does it ring when muted?", "SHOW TEXT Find my Phone", "Yes")
    assert 9 in found.pages_shown


@pytest.mark.parametrize("wish", ["SHOW TEXT balance due", "SHOW REGION 0, 0, 60, 30"])
def test_a_phrase_or_a_region_is_shown_sharp_within_the_cap(wish):
    found, script = answer(one_page(), VAGUE, wish, "$742.10", view="compact", max_image_tokens=64)
    (page,), (closeup,) = script.images(0), script.images(1)
    assert (found.citations[0].text, found.usage.image_tokens <= 128) == ("$742.10", True)
    assert letter_height(closeup) > 1.4 * letter_height(page)


def test_a_line_outside_the_region_that_was_shown_is_not_cited():
    found, _ = answer(one_page(), VAGUE, "SHOW REGION 0, 80, 100, 100", "$742.10", view="compact", max_image_tokens=64)
    assert (found.answer, found.citations) == ("$742.10", [])


def test_a_page_that_was_seen_whole_is_shown_larger_when_it_is_asked_for():
    _, script = answer(one_page(), VAGUE, "SHOW PAGE 1", "$742.10", view="compact")
    assert script.images(1)[0].width > 1.3 * script.images(0)[0].width


@pytest.mark.parametrize("wish", ["SHOW REGION 500, 0, 900, 40", "SHOW PAGES 9", "SHOW TEXT giraffe", "SHOW ME"])
def test_a_request_that_cannot_be_met_gets_the_page_and_no_further_offer(wish):
    found, script = answer(one_page(), BALANCE, wish, "$742.10")
    _, compact = answer(one_page(), BALANCE, "$742.10", view="compact", escalate=False)
    assert (found.observation.strategy, found.answer, script.prompts[1]) == ("focus", "$742.10", compact.prompts[0])


def test_calls_are_bounded_and_a_request_is_never_given_as_the_answer():
    found, script = answer(long_report(), VAGUE, "SHOW PAGES 1-12", "SHOW PAGES 4")
    assert [(len(each.views), "SHOW" in each.text) for each in script.prompts] == [(2, True), (8, True), (1, False)]
    assert (found.answer, "still asking" in found.note) == (None, True)


def test_nor_is_an_invalid_one_but_a_printed_label_is():
    found, _ = answer(one_page(), BALANCE, "SHOW REGION 100, 600, 900, 800")
    assert (found.answer, "still asking" in found.note) == (None, True)
    manual, label = drawn_document([("The button's label is: SHOW PAGE NUMBERS", 100, 200)]), "SHOW PAGE NUMBERS"
    assert [(each.answer, each.usage.calls) for each, _ in [answer(manual, "What is the label?", label)]] == [
        (label, 1)
    ]
    assert answer(manual, "What is the label?", f'It says "{label}".')[0].answer == f'It says "{label}".'
    assert answer(one_page(), BALANCE, label, escalate=False)[0].answer == label


def test_a_region_of_a_page_that_was_not_shown_is_not_cut_from_another():
    found, script = answer(long_report(), VAGUE, "SHOW REGION 0, 0, 50, 50 OF PAGE 9", "Nothing", page=7)
    assert (found.pages_shown, len(script.prompts[1].views), "SHOW" in script.prompts[1].text) == ([7], 1, False)


def test_a_page_that_is_only_ruled_out_leaves_the_others_and_a_note_says_if_a_named_one_did_not_fit(tmp_path):
    found, _ = answer(long_report(), "Summarise this report. Ignore the title page.", "Calm")
    assert (len(found.pages_shown), found.note) == (12, None)
    found, _ = answer(long_report(), "Summarise pages 1-11.", "Calm")
    assert (sorted(found.pages_shown), found.note) == (list(range(1, 12)), None)
    found, _ = answer(
        long_report(), "Summarise pages 3 to 5.", "Calm", settings=profile_with(tmp_path, "max_images = 2")
    )
    assert "not from every page" in found.note


def test_a_count_of_the_document_is_whole_under_any_view_and_has_a_note_without_the_gate():
    count = "How many tables are there?"
    assert len(answer(long_report(), count, "None", view="compact")[0].pages_shown) == 12
    assert "not from all 12" in answer(long_report(), count, "None", gate=False)[0].note


def test_the_callers_own_page_is_never_left():
    found, _ = answer(long_report(), VAGUE, "SHOW PAGES 7", "Not stated.", page=2)
    assert found.pages_shown == [2]


def test_a_refusal_on_a_sure_page_brings_the_outline_and_other_pages():
    found, script = answer(long_report(), BALANCE, "I cannot find that.", "SHOW PAGES 9", "Nothing")
    assert (["outline" in each.text for each in script.prompts], found.pages_shown) == ([False, True, False], [9])


@pytest.mark.parametrize("options", [{"reader_profile": "smolvlm-unscaled"}, {"escalate": False}])
def test_a_weak_reader_or_a_single_call_gets_the_question_alone(options):
    assert answer(one_page(), BALANCE, "$742.10", **options)[1].prompts[0].text == BALANCE
    found, script = answer(long_report(), VAGUE, "Nothing", **options)
    assert ("outline" in script.prompts[0].text, len(found.pages_shown)) == (False, 3)


@pytest.mark.parametrize(
    ("question", "reply", "line"),
    [
        ("What is the delivery date?", "2026-03-14", "14 March 2026"),
        ("What is the delivery date?", "It is due on 03/14/2026.", "14 March 2026"),
        (BALANCE, "742.1", "$742.10"),
    ],
)
def test_an_answer_in_another_notation_is_cited_and_not_doubted(question, reply, line):
    found, _ = answer(one_page(), question, reply)
    assert ([cited.text for cited in found.citations], found.escalated) == ([line], False)
