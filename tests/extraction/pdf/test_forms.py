"""A form's values and ticks are exact, and stand by their labels."""

import io

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from qcuegraph.graph.relations import Relation
from tests.support.observing import observe
from tests.support.pages import pdf_of
from tests.support.pdfs import body, group, read, text, written

pytestmark = pytest.mark.slow

VALUES = {"First name": "Bob", "Email": "i.tarrow@example.org", "Plots": "1", "Code": "Il1O0"}
LABELS = [(label, 100, 200 + 100 * row) for row, label in enumerate(VALUES)]


def edited(data, edit):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        edit(pdf, pdf.pages[0])
        pdf.save(out := io.BytesIO())
    return out.getvalue()


def fill_in(canvas):
    for (label, _, y), value in zip(LABELS, VALUES.values(), strict=True):
        canvas.acroForm.textfield(name=label, value=value, x=150, y=775 - 0.36 * y, width=150, height=18, fontSize=11)


def drop_appearances(_, page):
    for field in page.Annots:
        del field.AP


@pytest.mark.parametrize("edit", [lambda *_: None, drop_appearances], ids=["as drawn", "with no appearance"])
def test_each_value_is_exact_and_to_the_right_of_its_label(edit):
    page = read(edited(pdf_of([LABELS], fill_in), edit))
    to_right = page.relations.nearest_of_all(Relation.RIGHT)
    assert {label: page.texts[to_right[page.texts.index(label)]] for label in VALUES} == VALUES


@pytest.mark.parametrize("flag", [2, 32], ids=["hidden", "not for the screen"])
def test_a_field_that_is_not_shown_gives_no_value(flag):
    def hide_first(_, page):
        page.Annots[0].F = flag

    texts = read(edited(pdf_of([LABELS], fill_in), hide_first)).texts
    assert ("Bob" in texts, "Il1O0" in texts) == (False, True)


def test_a_password_stays_hidden_and_a_comb_is_one_word():
    def fill_in(canvas):
        canvas.acroForm.textfield(name="a", value="hunter2", x=150, y=700, height=18, fieldFlags="password")
        canvas.acroForm.textfield(
            name="b", value="40771", x=150, y=660, width=120, height=18, maxlen=5, fieldFlags="comb"
        )

    texts = read(edited(pdf_of([LABELS], fill_in), drop_appearances)).texts
    assert "40771" in texts
    assert not any("hunter" in line for line in texts)


def test_a_note_that_is_typed_on_the_page_is_exact():
    def add_note(pdf, page):
        appearance = group(pdf, text("Ref Il1O0", 2, 5), (0, 0, 100, 20))
        page.Annots = [Dictionary(Subtype=Name.FreeText, Rect=[72, 500, 172, 520], AP=Dictionary(N=appearance))]

    assert body(written("", add_note)) == ["Ref Il1O0"]


def test_tick_boxes_and_radio_buttons_have_their_states():
    def tick(canvas):
        for row, is_ticked in enumerate([True, False]):
            canvas.acroForm.checkbox(name=f"box {row}", checked=is_ticked, x=72, y=708 - 36 * row, size=12)
            canvas.acroForm.radio(name="way", value=f"v{row}", selected=not is_ticked, x=72, y=636 - 36 * row, size=12)

    labels = [(label, 250, 200 + 100 * row) for row, label in enumerate(["Paperless", "Calls", "Cash", "Card"])]
    assert read(pdf_of([labels], tick)).texts == ["☑ Paperless", "☐ Calls", "☐ Cash", "☑ Card"]


@pytest.mark.parametrize(
    "tick", ["74 504 m 77 501 l 81 509 l S", text("X", 73.6, 501.4, size=10)], ids=["drawn", "typed"]
)
def test_a_drawn_box_has_its_state(tick):
    boxes = "0.8 w 72 500 10 10 re S 140 500 10 10 re S\n"
    assert body(written(boxes + text("Yes", 87, 501) + text("No", 155, 501) + tick)) == ["☑ Yes", "☐ No"]


def test_a_value_is_found_by_its_label_and_an_empty_field_below_is_not_taken_for_it():
    def fill_in(canvas):
        for label, value, y in ("First Name", "Alice", 705), ("Birthday", "", 690):
            canvas.acroForm.textfield(name=label, value=value, x=100, y=y, width=80, height=15, fontSize=11)

    page = read(pdf_of([[("First Name", 100, 200), ("Birthday", 100, 242)]], fill_in))
    assert observe(page, "What is the first name?", gate=False).nodes[0].text == "Alice"
    assert [page.texts[node] for node in page.block_of[page.texts.index("Alice")].nodes] == ["First Name", "Alice"]
