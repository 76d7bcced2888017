"""What a line brings with it under a tight cap. Its probability is given, so the ranker plays no part."""

from dataclasses import replace

import numpy as np
import pytest

from qcuegraph.ranking.request_ranking import rank_request
from qcuegraph.selection.compose import choose_lines, compose
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.selection.expand import expand, likeliest_lines
from tests.support.observing import understand
from tests.support.pages import NOTE, PROSE, TABLE, graph_of

LIKELY, UNLIKELY = 0.5, 0.01


@pytest.fixture
def ranked(ranker):
    def rank(lines, probabilities, question="Zebra?", marks=()):
        page = graph_of(lines, marks=marks)
        given = np.array([probabilities.get(text, 0) for text in page.texts], np.float32)
        return replace(rank_request(ranker, page, understand(question)), probabilities=given)

    return rank


@pytest.fixture
def context_of(ranked):
    def context(lines, text, probability, question="Zebra?"):
        ranking = ranked(lines, {text: probability}, question)
        (group,) = expand(ranking, [ranking.page.texts.index(text)])
        return {ranking.page.texts[node] for node in group.context}

    return context


@pytest.mark.parametrize("probability", [LIKELY, UNLIKELY])
def test_a_cell_brings_its_row_label_and_header_unasked_but_no_other_number(context_of, probability):
    assert context_of(TABLE, "76", probability) == {"West", "Employees"}


def test_only_a_likely_line_brings_the_lines_around_it_in_its_paragraph(context_of):
    before, line, after = (text for text, _, _ in PROSE[3:6])
    assert (context_of(PROSE, line, LIKELY), context_of(PROSE, line, UNLIKELY)) == ({before, after}, set())


def test_a_line_that_matches_the_question_may_be_a_key_and_brings_its_value(context_of):
    assert context_of(NOTE, "Balance due", LIKELY, "What is the balance?") == {"$742.10"}
    assert context_of(NOTE, "Balance due", LIKELY) == set()


def test_a_field_ends_at_the_next_key(context_of):
    lines = [
        ("Ship to:", 100, 300),
        *((text, 400, 300 + 76 * row) for row, text in enumerate(["Unit 4", "Lowtown", "Pelican"])),
    ]
    assert context_of(lines, "Unit 4", LIKELY, "Ship where?") == {"Ship to:", "Lowtown", "Pelican"}
    assert context_of([*lines, ("Carrier:", 100, 452)], "Unit 4", LIKELY, "Ship where?") == {"Ship to:", "Lowtown"}


def test_lines_are_taken_until_they_hold_the_wanted_probability(ranked):
    ranking = ranked(TABLE, {"48": 0.3, "91": 0.5, "33": 0.15, "76": 0.001})
    taken = [[ranking.page.texts[node] for node in likeliest_lines(ranking, wanted)] for wanted in (0.4, 0.7, 0.99)]
    assert taken == [["91"], ["91", "48"], ["91", "48", "33"]]


def test_under_a_cap_on_area_two_near_lines_outweigh_a_likelier_one_far_away(ranked):
    ranking = ranked(
        [("Far", 1500, 2000), ("Near", 100, 100), ("Nearer", 100, 200)], {"Far": 0.4, "Near": 0.3, "Nearer": 0.3}
    )
    evidence = choose_lines(ranking, max_area=0.05)
    assert {ranking.page.texts[node] for node in evidence.roles} == {"Near", "Nearer"}


def test_the_window_has_a_margin_and_takes_in_a_signature_above_its_caption(ranked):
    ranking = ranked([("Treasurer", 400, 600)], {"Treasurer": 0.9}, marks=[(410, 520, 540, 590)])
    evidence = compose(ranking, expand(ranking, [0]))
    assert (pieces_of(evidence.cuttings), evidence.box) == ({0, 1}, (400 - 19, 520 - 19, 552 + 19, 638 + 19))
