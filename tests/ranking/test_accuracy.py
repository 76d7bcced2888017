"""A floor under the ranker and the gate together, on kinds of page that the ranker was not fitted on."""

import random
from statistics import fmean

import pytest

from tests.support.observing import document_of, observe, texts
from tests.support.templates import TEMPLATES

PAGES_PER_TEMPLATE = 8


@pytest.fixture(scope="module")
def asked():
    """For each question: its answer, the page's number of lines, and its observation with the gate and without."""
    found = []
    for template in TEMPLATES:
        for seed in range(PAGES_PER_TEMPLATE):
            lines, answers = template(random.Random(seed))
            document = document_of(lines)
            for question, answer in answers.items():
                found.append((answer, len(lines), observe(document, question), observe(document, question, gate=False)))
    return found


def test_the_best_line_is_mostly_the_answer(asked):
    assert fmean(texts(ungated)[0] == answer for answer, _, _, ungated in asked) >= 0.83


def test_a_focused_view_holds_the_answer(asked):
    assert fmean(answer in texts(gated) for answer, _, gated, _ in asked if gated.strategy == "focus") >= 0.99


def test_that_is_not_bought_by_showing_everything(asked):
    assert fmean(gated.strategy == "focus" for _, _, gated, _ in asked) >= 0.55
    assert fmean(len(gated.nodes) / lines for _, lines, gated, _ in asked) <= 0.38
