import pytest

from qcuegraph.errors import PageNotFound
from qcuegraph.retrieval.pages import retrieve
from tests.support.observing import document_of, observe, understand
from tests.support.pages import NOTE

COVER = ["Annual review"]


def ranked(pages, question, chosen_page=None):
    """Each page is a list of lines. A cover is put first, since the first page wins a tie."""
    document = document_of(
        *([(text, 100, 100 + 200 * row) for row, text in enumerate(page)] for page in [COVER, *pages])
    )
    return retrieve(document.graph, understand(question), chosen_page).ranked


@pytest.mark.parametrize(
    ("question", "decoy", "right"),
    [
        ("What is the freight cost?", ["staff cost", "rent cost", "cost of sales"], ["freight by sea and air"]),
        ("What is the net margin?", ["margin thin, nets broke, men came"], ["net margin thin, men broke, came"]),
        ("What are operating costs?", ["we cut operating costs this year"], ["Operating costs", "we cut this year"]),
        ("What does figure 2 show?", ["as the figure 2 says of our plants"], ["Fig. 2 Output of plants by year"]),
        ("What does the report say about wages?", ["report"], ["wages"]),
        ("What was spent in March on wages?", ["March"], ["wages"]),
        ("Who manufactured it?", ["manual"], ["manufacturing"]),
        ("Who ships it?", ["shape"], ["shipping"]),
        ("Wie hoch sind die Lieferungen?", ["Lieder"], ["Lieferung"]),
        ("What are the wages?", ["wages", *["boats came home early again"] * 8], ["wages"]),
        ("What is order 12345678?", ["12345699"], ["12345678"]),
        ("What are the wages? Round to two decimal places.", ["round to two decimal places"], ["wages"]),
    ],
    ids=["a rare word", "a phrase", "a label", "a caption", "a framing word", "a month", "a long stem", "a short stem",
         "a German stem", "a short page", "a whole number", "how to answer"],
)  # fmt: skip
def test_the_right_page_beats_a_decoy_wherever_it_stands(question, decoy, right):
    others = [["cost of other matters"]] * 3
    assert ranked([decoy, right, *others], question)[0].number == 3
    assert ranked([right, decoy, *others], question)[0].number == 2


def test_a_page_that_the_question_names_wins_against_any_words():
    best = ranked([["nothing of note"], ["Balance due"] * 5], "What is the balance due on page 2?")[0]
    assert (best.number, best.probability > 0.95) == (2, True)


def test_a_question_that_matches_nothing_gets_the_first_page_and_little_probability():
    best, second, _ = ranked([["wages"], ["rent"]], "Where is the giraffe?")
    assert (best.number, second.probability < best.probability < 0.5) == (1, True)


def test_probabilities_fall_and_sum_to_one_and_ten_pages_are_listed():
    probabilities = [page.probability for page in ranked([["wages"], ["wages and rent"], ["rent"]], "What wages?")]
    assert (probabilities, sum(probabilities)) == (sorted(probabilities, reverse=True), pytest.approx(1))
    assert len(ranked([["wages"]] * 14, "What wages?")) == 10


def test_the_callers_own_page_is_taken_as_right():
    assert ranked([["wages"], ["rent"]], "What wages?", chosen_page=3) == [(3, 1.0)]
    with pytest.raises(PageNotFound):
        ranked([["wages"]], "What wages?", chosen_page=3)


def test_doubt_about_the_page_is_part_of_the_confidence():
    alone, among_twins = (
        observe(document_of(*[NOTE] * copies), "What is the balance due?", gate=False) for copies in (1, 3)
    )
    assert among_twins.pages[0].score < 0.5
    assert among_twins.confidence == pytest.approx(alone.confidence * among_twins.pages[0].score, abs=0.001)
