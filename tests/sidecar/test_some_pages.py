"""A lookup in a single turn gets only those of a PDF's pages that surely hold its evidence."""

import pytest

from tests.sidecar.bodies import ASKED, CLAUDE, MARK, MESSAGES
from tests.sidecar.in_process import Sidecar
from tests.support.asking import chapters
from tests.support.pages import NOTE, pdf_of

REPORT = pdf_of(chapters(12, page_7=NOTE))
SUM = [("It comes to 88.15 in all.", 100, 300)]
EVERY_PAGE = list(range(1, 13))


def pages_in(sent):
    texts = [part.get("text", "") for part in sent.turns[0]["content"]]
    return [int(text.split()[1]) for text in texts if text.startswith("Page ")]


def send(sidecar, pdf=REPORT, question=ASKED, later=(), mark=None, **fields):
    turn = MESSAGES.user(MESSAGES.pdf(pdf) | (mark or {}), question)
    return sidecar.send(MESSAGES, MESSAGES.request(turn, *later, model=CLAUDE, **fields))


@pytest.fixture(scope="module")
def shared():
    return Sidecar()


def test_the_reader_gets_the_evidence_with_its_neighbours_and_is_told_which_pages_it_has(shared):
    sent = send(shared)
    assert (sent.reason, pages_in(sent), len(sent.files)) == ("some_pages", [6, 7, 8], 3)
    assert "Of its 12 pages, only those that may bear on the question are shown: 6, 7, 8." in sent.outcome.body.decode()
    assert (7 in pages_in(send(shared, question="What is the delivery date?")), shared.pdfs_read) == (True, 1)


@pytest.mark.parametrize(
    "request_with",
    [
        {"question": "How much do we owe?"},
        {"question": "Summarise this report."},
        {"question": "What are the balance due and the fuel review?"},
        {"question": "What is the balance due? Ignore the cover page."},
        {"system": "Cite the page, for example (p. 3)."},
        {"later": [MESSAGES.assistant(), MESSAGES.user("And the fuel?")]},
        {"mark": MARK},
        MESSAGES.tool("save"),
    ],
    ids=[
        "in doubt",
        "no lookup",
        "two values",
        "a page ruled out",
        "a page as an example",
        "a second turn",
        "a cache mark",
        "a tool",
    ],
)
def test_any_other_request_gets_every_page(shared, request_with):
    sent = send(shared, **request_with)
    assert (sent.reason, pages_in(sent)) == ("compact", EVERY_PAGE)


def test_a_page_that_cannot_be_searched_is_kept(shared):
    assert pages_in(send(shared, pdf_of(chapters(12, page_7=NOTE, page_11=[])))) == [6, 7, 8, 11]


def test_a_page_that_alone_has_a_word_of_the_question_is_kept_however_low_it_ranks(shared):
    report = pdf_of(chapters(12, page_7=NOTE, page_11=[("Fuel is bought in euros.", 100, 300)]))
    question = "What is the invoice's balance due in euros at the delivery date?"
    assert pages_in(send(shared, report, question)) == [6, 7, 8, 11]


@pytest.mark.parametrize(
    ("reference", "title"),
    [("It is set out in Schedule B.", "Schedule B"), ("It is shown on page 11.", "Sums"), ("", "First Amendment")],
)
def test_a_page_that_is_referred_to_and_an_amendment_are_kept(shared, reference, title):
    report = chapters(12, page_7=[*NOTE, (reference or "Thank you.", 60, 450)], page_11=[(title, 100, 200), *SUM])
    assert pages_in(send(shared, pdf_of(report))) == [6, 7, 8, 11]


def test_a_table_is_kept_to_its_end(shared):
    def rows(*lines):
        cells = ((cell, column, row) for row, line in enumerate(lines) for column, cell in enumerate(line))
        return [(cell, 60 + 280 * column, 60 + 60 * row) for cell, column, row in cells]

    body = [(name, "2", "14.50") for name in ("Rope", "Chain", "Paint", "Nails")]
    table = {f"page_{number}": rows(*body) for number in (5, 6, 7)}
    report = chapters(14, page_4=rows(("Equipment", "Count", "Rental price"), *body), **table)
    assert pages_in(send(shared, pdf_of(report), "What is the equipment rental price?")) == [3, 4, 5, 6, 7]


def test_a_pdf_is_not_read_while_the_workers_are_busy_or_focus_is_off():
    busy, off = Sidecar(), Sidecar(sidecar_focus=False)
    busy.ocr_pool.has_idle_worker = False
    short = pdf_of(chapters(6, page_1=NOTE))
    assert [(send(each, short).reason, each.pdfs_read) for each in (busy, off)] == [("compact", 0)] * 2
    assert send(Sidecar(), short).reason == "some_pages"
