"""When the reader is shown more. The wordings that call for a whole page are in test_auto_policy.py."""

import pytest

from qcuegraph.retrieval.pages import retrieve
from qcuegraph.selection import gate, paper, photos
from qcuegraph.selection.evidence import Detection
from qcuegraph.selection.whole_things import WholeThings
from tests.support.observing import document_of, look, observe, texts, understand
from tests.support.pages import NOTE, PROSE, TABLE, graph_of
from tests.support.reports import grid

BALANCE = "What is the balance due?"


@pytest.mark.parametrize(
    ("lines", "question"),
    [(NOTE + PROSE, "Who is the author?"), (PROSE, "What is the phone number?"), (TABLE + PROSE, "What is the date?")],
)
def test_where_no_line_stands_out_the_reader_gets_the_page(lines, question):
    gated, guess = observe(lines, question), observe(lines, question, gate=False)
    assert (gated.strategy, gated.reason, gated.confidence) == ("full", "low_confidence", 1)
    assert (gated.box, gated.regions, gated.nodes) == ((0, 0, 1700, 2200), [(0, 0, 1700, 2200)], [])
    assert (guess.strategy, guess.confidence < 0.85) == ("focus", True)


def test_a_sure_lookup_passes_and_says_how_it_was_found():
    by_words, by_kind = observe(NOTE, BALANCE), observe(NOTE, "How much do I owe?")
    assert [(each.reason, texts(each)[0]) for each in (by_words, by_kind)] == [
        ("anchored", "$742.10"),
        ("inferred", "$742.10"),
    ]


@pytest.mark.parametrize(("policy", "confidence"), [("auto", 1), ("paper", None)])
def test_the_page_is_shown_where_it_is_asked_for_or_has_no_lines(policy, confidence):
    asked_for = observe(NOTE, BALANCE, view="full", policy=policy, gate=False)
    blank = observe([], BALANCE, policy=policy, gate=False, utility=True)
    assert [(each.reason, each.confidence) for each in (asked_for, blank)] == [
        ("requested", confidence),
        ("no_text", confidence),
    ]


def test_a_text_that_asks_for_nothing_gets_the_page():
    assert observe(NOTE, "Answer with one word.").reason == "unrecognised_question"


def test_a_view_that_costs_as_much_as_the_page_gives_way_unless_it_was_asked_for():
    assert observe(NOTE, BALANCE, reader_profile="gemini-3").reason == "no_saving"
    for options in {"view": "packed"}, {"gate": False}, {"policy": "paper"}:
        assert observe(NOTE, BALANCE, reader_profile="gemini-3", **options).strategy == "focus"


def test_one_page_has_no_chance_of_answering_for_a_whole_document():
    document = document_of(NOTE, TABLE)
    whole = observe(document, "How many tables are there?")
    assert (whole.reason, whole.confidence) == ("whole_document", 0)
    assert observe(document, "How many tables are on page 2?").reason == "global_question"
    assert observe(document, "How many tables are there?", page=2).reason == "global_question"


def test_a_count_is_a_lookup_only_where_one_row_prints_it():
    question = "How many stores does West have?"
    assert "9" in texts(observe(TABLE + PROSE, question))
    orders = grid(
        [("Customer", "Order", "Amount"), *[(name, "4471", "12.50") for name in ("Smith", "Lee", "Smith")]],
        (100, 600, 1000),
        300,
    )
    assert observe(orders + PROSE, "How many orders does Smith have?").reason == "global_question"


def test_close_runners_up_are_shown_too_but_no_more_than_two():
    def rivals(*pages, has_outline=False):
        return gate.rival_pages(look(document_of(*pages), BALANCE).selection, has_outline=has_outline)

    assert rivals(TABLE, NOTE, TABLE, NOTE, *[TABLE] * 8) == [4]
    assert (rivals(TABLE, *[NOTE] * 5), rivals(TABLE, *[NOTE] * 5, has_outline=True)) == ([3, 4], [3])
    assert rivals(TABLE, NOTE, *[TABLE] * 6) == []


@pytest.mark.parametrize(
    ("page_count", "question", "needs_others", "shows_all"),
    [
        (8, "Which balance is the highest?", True, True),
        (9, "Which balance is the highest?", True, False),
        (3, "Which balance on page 2 is the highest?", False, False),
        (3, BALANCE, False, True),
        (1, "Which balance is the highest?", False, False),
    ],
)
def test_a_comparison_or_a_page_in_doubt_takes_in_every_page_of_a_short_document(
    page_count, question, needs_others, shows_all
):
    found = look(document_of(*[NOTE] * page_count), question)
    assert gate.needs_other_pages(found.request, found.selection) == needs_others
    assert gate.shows_every_page(found.request, found.selection, is_on=True) == shows_all


def test_an_answer_that_the_page_does_not_print_is_doubted_unless_it_is_about_a_photograph():
    text = look(NOTE, BALANCE).selection
    photo = look(graph_of(NOTE, content="photo"), BALANCE, gate=False, branch="text").selection
    verdicts = ["supported", "unsupported", "refusal"]
    assert [gate.doubts_answer(text, verdict) for verdict in verdicts] == [False, True, True]
    assert [gate.doubts_answer(photo, verdict) for verdict in verdicts] == [False, False, True]


def test_whole_pages_that_a_budget_makes_illegible_are_not_worth_a_second_call():
    assert not gate.is_second_call_useful(has_budget=True, pages_are_legible=False)
    assert gate.is_second_call_useful(has_budget=True, pages_are_legible=True)
    assert gate.is_second_call_useful(has_budget=False, pages_are_legible=False)


def in_photo(scores, k=None, is_on=True):
    """The selection for a thing that the detector saw with these scores."""
    request = understand("Where is the cup?")
    pages = retrieve(document_of(graph_of([], content="photo")).graph, request)
    detections = [
        Detection("cup", (300 * rank, 500, 300 * rank + 100, 600), score) for rank, score in enumerate(scores)
    ]
    ranking = photos.ObjectRanking([detections] if scores else [], paper.rank(pages.page, request), k)
    return gate.apply(request, pages, ranking, photos.choose_objects(ranking), is_on=is_on, wants_page=False)


@pytest.mark.parametrize(
    ("scores", "options", "reason", "chosen"),
    [
        ([0.6, 0.1], {}, "detected", [0]),
        ([0.6, 0.5, 0.4, 0.1], {}, "detected", [0, 1, 2]),
        ([0.6, 0.5, 0.4, 0.4], {}, "low_confidence", []),
        ([0.6, 0.5, 0.4, 0.4], {"k": 2}, "detected", [0, 1]),
        ([0.02], {}, "low_confidence", []),
        ([0.02], {"is_on": False}, "detected", [0]),
        ([], {"is_on": False}, "global_question", []),
    ],
)
def test_a_thing_is_shown_only_where_the_detector_is_sure_which_it_is(scores, options, reason, chosen):
    selection = in_photo(scores, **options)
    assert (selection.reason, list(selection.evidence.chosen), selection.evidence.branch) == (reason, chosen, "visual")
    assert selection.evidence.scores.tolist() == pytest.approx(scores)


def test_a_question_about_the_whole_scene_is_not_taken_to_the_detector():
    request = understand("How many cups are there?")
    assert [gate.targets_to_detect(request, is_on=is_on) for is_on in (True, False)] == [[], ["cups"]]


def test_writing_in_a_photograph_keeps_its_place_and_what_bears_it():
    found = observe(graph_of([("BAKERY", 800, 900)], content="photo"), "What does the bakery sign say?", view="packed")
    x0, y0, x1, y1 = found.box
    assert (found.reason, found.view.kind, texts(found), found.regions) == (
        "scene_text",
        "window",
        ["BAKERY"],
        [found.box],
    )
    assert min(800 - x0, 900 - y0, x1 - 904, y1 - 938) > 150


@pytest.mark.parametrize(
    ("question", "options", "is_cut_out"),
    [
        ("Summarise this.", {}, False),
        ("Summarise this.", {"max_image_tokens": 30}, False),
        (BALANCE, {"view": "compact"}, False),
        ("Summarise this.", {"gate": False}, True),
        (BALANCE, {}, True),
    ],
)
def test_nothing_is_cut_out_for_a_request_that_gets_the_page_anyway(question, options, is_cut_out):
    page = look(NOTE + PROSE, question, **options).page
    assert (WholeThings in page.derived) == is_cut_out
