"""A PDF's text is in the graph if a person can see it, and not otherwise."""

import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from tests.support.pages import draw
from tests.support.pdfs import body, box, group, picture, text, written

pytestmark = pytest.mark.slow

SECRET = "Pennant Cafe 999.00"
WHITE = "1 1 1"
COVER = (68, 495, 130, 17)
IN_ITS_PLACE = "q 130 0 0 26 68 491 cm /X Do Q\n"


def with_object(make):
    def edit(pdf, page):
        page.Resources.XObject.X = make(pdf, page)

    return edit


def under_annotation(pdf, page):
    page.Annots = [Dictionary(Subtype=Name.Square, Rect=[66, 493, 200, 514], IC=[0, 0, 0], C=[0, 0, 0], F=4)]


HIDDEN = {
    "render mode 3": (text(SECRET, state="3 Tr"),),
    "white on white": (text(SECRET, state="1 g"),),
    "black on black": (box(*COVER) + text(SECRET),),
    "transparent": (text(SECRET, state="/Clear gs"),),
    "a layer that is off": (f"/OC /Off BDC {text(SECRET)} EMC",),
    "clipped": (text(SECRET, state="0 0 10 10 re W n"),),
    "off the page": (text(SECRET, x=700),),
    "microscopic": (text(SECRET, size=0.5),),
    "a black box": (text(SECRET) + box(*COVER),),
    "a white box": (text(SECRET) + box(*COVER, WHITE),),
    "a marker pen that leaves tips": (text(SECRET) + box(68, 501, 130, 6.2),),
    "an annotation": (text(SECRET), under_annotation),
    "a photograph": (
        text(SECRET) + IN_ITS_PLACE,
        with_object(lambda pdf, _: picture(pdf, Image.effect_noise((130, 26), 60))),
    ),
    "outside its group's bounds": ("/X Do", with_object(lambda pdf, _: group(pdf, text(SECRET), (0, 0, 50, 50)))),
    "in a group that is off": (
        "/X Do",
        with_object(lambda pdf, page: group(pdf, text(SECRET), OC=page.Resources.Properties.Off)),
    ),
}
SEEN = {
    "white on black": box(*COVER) + text(SECRET, state="1 g"),
    "light grey": text(SECRET, state="0.85 g"),
    "red on green of the same brightness": box(*COVER, "0 0.5 0") + text(SECRET, state="1 0 0 rg"),
    "under a highlight": text(SECRET) + "q /Tint gs " + box(*COVER, "1 1 0") + "Q",
    "struck through": text(SECRET) + box(68, 503, 130, 1),
    "in outline": text(SECRET, state="1 Tr 0.3 w"),
    "fine print": text(SECRET, size=4),
    "drawn in white and again in black": text(SECRET, state="1 g") + text(SECRET),
}


@pytest.mark.parametrize("way", HIDDEN)
def test_hidden_text_is_in_no_line(way):
    content, *edit = HIDDEN[way]
    assert body(written(text("Balance due: 120.00", y=400) + content, *edit)) == ["Balance due: 120.00"]


@pytest.mark.parametrize("way", SEEN)
def test_text_that_is_only_hard_to_see_is_kept(way):
    assert body(written(SEEN[way])) == [SECRET]


def test_thin_signs_are_kept():
    assert body(written("".join(text(sign, y=500 - 30 * row, size=8) for row, sign in enumerate("-.=:_")))) == [
        *"-.=:_"
    ]


@pytest.mark.parametrize(
    "old",
    [text("Total 990.00") + box(*COVER, WHITE), text("Total 990.00", state="1 g"), text("Total 990.00", state="3 Tr")],
)
def test_a_value_typed_over_a_hidden_one_takes_its_place(old):
    assert body(written(old + text("Total 1,644.00"))) == ["Total 1,644.00"]


def test_only_the_covered_part_of_a_word_is_lost():
    assert "".join(body(written(text("Card 4111222233334444") + box(100.5, 495, 80.5, 17)))) == "Card4444"


def test_a_picture_that_covers_text_is_read_in_its_place():
    label = draw([("Paid 55190", 20, 15)], (360, 72))
    assert body(written(text(SECRET) + IN_ITS_PLACE, with_object(lambda pdf, _: picture(pdf, label)))) == ["Paid 55190"]


def test_a_cell_that_its_neighbour_cuts_short_ends_there():
    cut_short = text("Stoneware mugs, formerly from Ostrand", state="0 0 208 792 re W n")
    assert body(written(cut_short + text("Bellamy", x=211))) == ["Stoneware mugs, formerly", "Bellamy"]


@pytest.mark.parametrize("offset", [0, 0.3, 1.2])
def test_a_line_that_is_drawn_twice_is_there_once(offset):
    between = "".join(text(f"Row {row}", y=400 - 20 * row) for row in range(8))
    lines = body(written(text("All 1,100 offers") + between + text("All 1,100 offers", 72 + offset, 500 - offset)))
    assert [line for line in lines if "Row" not in line] == ["All 1,100 offers"]


def test_letters_that_are_each_drawn_twice_are_there_once():
    twice = [text(digit, 72 + 6.67 * place + offset) for place, digit in enumerate("110055") for offset in (0, 0.4)]
    assert body(written("".join(twice))) == ["110055"]
