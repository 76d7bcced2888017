"""A packed view's pieces keep their own ground, whatever its colour, and nothing of the lines beside them."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from qcuegraph.graph.boxes import Frame, as_quads
from qcuegraph.graph.page import ExtractedPage, build_page
from qcuegraph.selection.evidence import TextEvidence, each_alone
from qcuegraph.views.draw import draw
from qcuegraph.views.plan import plan_view
from qcuegraph.views.profiles import Profile

SIZE, FONT_PX, PITCH_PX, TOP_PX = (700, 400), 28, 33, 100
AS_IT_IS = Profile("as-it-is", cell_px=1, min_side_px=1, text_px=1000)
ROWS = ["Shipping (by quay), gypsy jig", "Épée Ärger: 1,204.50; paying", "Little filled kiln [billed] hill", "Total"]
VISIBLE = 40  # grey levels


def plain(paper):
    return Image.new("RGB", SIZE, paper)


def banded(paper, *tints):
    """Each row of text on its own tint."""
    image = plain(paper)
    for row, tint in enumerate(tints):
        image.paste(tint, (0, TOP_PX + row * PITCH_PX, SIZE[0], TOP_PX + (row + 1) * PITCH_PX))
    return image


def shadowed():
    light = np.linspace(1, 0.55, SIZE[0])[:, None] * np.array([235, 222, 180])
    return Image.fromarray((light + np.random.default_rng(0).normal(0, 3, (*SIZE[::-1], 1))).astype(np.uint8))


def ruled():
    image = plain("white")
    image.paste("#606060", (44, 0, 46, SIZE[1]))
    return image


GROUNDS = {
    "white": (plain("white"), ["black"] * 4),
    "dark mode": (banded("#121212", "#3d3d3d", "#121212", "#3d3d3d"), ["#e8e8e8"] * 4),
    "dark header": (banded("white", "#14284b"), ["white", "black", "black", "black"]),
    "dark row": (banded("white", "white", "#14284b"), ["black", "yellow", "black", "black"]),
    "zebra": (banded("white", "#d2d2d2", "white", "#d2d2d2"), ["black"] * 4),
    "shadowed": (shadowed(), ["#282018"] * 4),
    "upright rule": (ruled(), ["black"] * 4),
}


def written(ground, inks, rows):
    image = ground.copy()
    for row in rows:
        font = ImageFont.truetype("DejaVuSans.ttf", FONT_PX)
        ImageDraw.Draw(image).text((50, TOP_PX + row * PITCH_PX + 26), ROWS[row], inks[row], font, "ls")
    return image


def packed(image, rows, margin_px=6, profile=AS_IT_IS):
    """The view of these rows. Each one's box reaches `margin_px` into the rows above and below."""
    tops = TOP_PX + PITCH_PX * np.arange(len(ROWS))
    boxes = np.array([(40, top - margin_px, 560, top + PITCH_PX + margin_px) for top in tops])
    page = build_page(ExtractedPage(Frame(*SIZE), ROWS, as_quads(boxes)))
    evidence = TextEvidence(page.box_around(rows), np.zeros(len(page)), 1, roles=dict.fromkeys(rows, "evidence"))
    evidence = replace(evidence, cuttings=each_alone(page, rows))
    plan = plan_view(page, evidence, profile, packed=True, budget=None, is_vector_pdf=False)
    return np.asarray(draw(image, page, plan)).astype(int)


@pytest.mark.parametrize("name", GROUNDS)
@pytest.mark.parametrize("row", [1, 2])
def test_a_piece_looks_as_if_its_neighbours_had_never_been_printed(name, row):
    ground, inks = GROUNDS[name]
    top = TOP_PX + row * PITCH_PX
    box = 40, top - 6, 560, top + PITCH_PX + 6
    crowded, alone = written(ground, inks, range(4)), np.asarray(written(ground, inks, [row]).crop(box)).astype(int)
    assert np.abs(np.asarray(crowded.crop(box)) - alone).max() > VISIBLE  # there is something to paint out
    assert np.abs(packed(crowded, [row]) - alone).max() <= VISIBLE


def test_a_stroke_that_joins_a_shown_line_to_its_neighbour_stays_whole():
    image = written(*GROUNDS["white"], range(4))
    image.paste("black", (500, TOP_PX + 15, 503, TOP_PX + PITCH_PX + 20))
    assert not packed(image, [0])[21:, 460:463].any()


@pytest.mark.parametrize("tint", ["#d2d2d2", "#b4b4b4", "#c8d8f0", "#14284b"])
def test_what_is_left_out_is_a_grey_unlike_any_ground_that_is_shown(tint):
    view = packed(written(banded("white", tint), ["#707070"] * 4, range(4)), [0, 3], margin_px=0)
    cell, omitted, paper = view[5, 2], view[PITCH_PX + 2, 2], view[-1, 2]
    assert np.ptp(omitted) == 0
    assert min(abs(omitted.mean() - cell.mean()), abs(omitted.mean() - paper.mean())) >= 25


def test_the_ellipsis_stands_out_on_a_mid_grey_page():
    band = packed(written(plain("#828282"), ["black"] * 4, range(4)), [0, 3], margin_px=0)[PITCH_PX:-PITCH_PX]
    assert np.ptp(band) > 120


def test_the_margin_of_a_view_does_not_continue_a_dark_cell():
    view = packed(written(*GROUNDS["dark header"], range(4)), [0], 0, replace(AS_IT_IS, min_side_px=100))
    assert view[0, 0].tolist() == [210, 210, 210]


def test_no_grey_thread_runs_between_two_lines_that_nearly_touch():
    assert packed(written(*GROUNDS["white"], range(4)), [0, 1], margin_px=-1)[:, :5].min() == 255
