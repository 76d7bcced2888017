from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from qcuegraph.errors import InvalidRequest
from qcuegraph.graph.boxes import Frame, as_boxes, as_quads, without_margins
from qcuegraph.graph.page import ExtractedPage, build_page
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.selection.evidence import TextEvidence, each_alone, with_companions
from qcuegraph.views.draw import draw
from qcuegraph.views.plan import plan_view
from qcuegraph.views.profiles import Profile, Profiles
from tests.support.pages import TABLE, graph_of

PROFILES = Profiles()
FIRST_SHADE = 20  # darker ones are the ellipsis's
AS_IT_IS = Profile("as-it-is", cell_px=1, min_side_px=1, text_px=1000)
LINES = st.lists(
    st.tuples(st.text("0123456789", min_size=1, max_size=14), st.integers(0, 600), st.integers(0, 400)),
    min_size=2,
    max_size=14,
)


def choosing(page, nodes):
    roles = dict.fromkeys(nodes, "evidence")
    pieces = with_companions(page, roles)
    return TextEvidence(page.box_around(pieces), np.zeros(len(page)), 1, roles=roles, cuttings=each_alone(page, pieces))


def plan_for(page, evidence, kind, profile, budget):
    return plan_view(page, evidence, profile, packed=kind == "packed", budget=budget, is_vector_pdf=False)


@given(LINES, st.data())
def test_a_seam_never_cuts_a_line_or_joins_two(lines, data):
    """Every line's strokes are painted a shade of their own, and then sought in the view."""
    page = graph_of(lines, size=(900, 460))
    evidence = choosing(page, data.draw(st.sets(st.integers(0, len(page) - 1), min_size=1)))
    image, letters = Image.new("L", (900, 460), 255), as_boxes(without_margins(page.upright_boxes))
    for shade, (x0, y0, x1, y1) in enumerate(letters):
        for x in [*range(x0, x1, 5), x1 - 1]:
            ImageDraw.Draw(image).line((x, y0, x, y1 - 1), fill=FIRST_SHADE + shade)
    plan = plan_for(page, evidence, "packed", AS_IT_IS, None)
    before, after = np.asarray(image), np.asarray(draw(image, page, plan))
    places = {}
    for shade in range(len(page)):
        source, shown = (np.argwhere(pixels == FIRST_SHADE + shade) for pixels in (before, after))
        if shade not in pieces_of(evidence.cuttings) or not len(source):
            assert not len(shown)
            continue
        assert np.array_equal(source - source[0], shown - shown[0])  # whole, and only moved
        places[shade] = [(points[:, 1].min(), points[:, 1].max()) for points in (source, shown)]
    for (a, moved_a), (b, moved_b) in combinations(places.values(), 2):
        gap, moved_gap = max(b[0] - a[1], a[0] - b[1]), max(moved_b[0] - moved_a[1], moved_a[0] - moved_b[1])
        assert moved_gap >= min(gap, page.text_height)
        assert (a[0] < b[0]) == (moved_a[0] < moved_b[0])


def test_a_line_that_reaches_into_a_piece_is_painted_out():
    page = graph_of([("1234567890", 100, 100), ("0987654321", 100, 126)])
    image = Image.new("L", (1700, 2200), 255)
    for shade, (x0, y0, _, y1) in enumerate(as_boxes(without_margins(page.upright_boxes))):
        ImageDraw.Draw(image).rectangle((x0, y0, x0 + 30, y1 - 1), fill=shade)
    view = draw(image, page, plan_for(page, choosing(page, [0]), "packed", AS_IT_IS, None))
    assert 0 in np.unique(view) and 1 not in np.unique(view)


def drawn_in_shades(page, evidence):
    """A packed view in which each line's box is a block of the shade that is its id."""
    image = Image.new("L", (1700, 2200), 255)
    for shade, (x0, y0, x1, y1) in enumerate(as_boxes(without_margins(page.upright_boxes))):
        ImageDraw.Draw(image).rectangle((x0, y0, x1 - 1, y1 - 1), fill=FIRST_SHADE + shade)
    return np.asarray(draw(image, page, plan_for(page, evidence, "packed", AS_IT_IS, None)))


def test_packing_keeps_a_cell_under_its_header_and_beside_its_label():
    page = graph_of(TABLE)
    nodes = list(map(page.texts.index, ["Stores", "West", "9"]))
    view = drawn_in_shades(page, choosing(page, nodes))
    header, label, cell = (np.argwhere(view == FIRST_SHADE + node)[0] for node in nodes)
    assert max(abs(cell[0] - label[0]), abs(cell[1] - header[1])) <= 3  # a narrower box has a narrower margin
    assert view.size < 300 * 100


def test_what_is_left_out_is_tinted_and_rows_left_out_are_an_ellipsis():
    page = graph_of(TABLE)
    header, label = map(page.texts.index, ["Stores", "West"])
    view = drawn_in_shades(page, choosing(page, [header, label]))
    (*_, (header_bottom, header_x)), ((label_top, _), *_) = (
        np.argwhere(view == FIRST_SHADE + each) for each in (header, label)
    )
    under_header, between_rows = view[label_top, header_x], view[header_bottom + 1 : label_top]
    assert 150 < under_header < 230  # where the cell would stand, and must not look empty
    assert between_rows.min() < FIRST_SHADE


@given(
    st.sampled_from(list(PROFILES.by_name)),
    st.integers(1, 3000),
    st.sampled_from(["packed", "window"]),
    st.sets(st.integers(0, 19), min_size=1),
)
def test_the_token_cap_is_hard(name, budget, kind, nodes):
    page, profile = graph_of(TABLE), PROFILES.named(name)
    try:
        plan = plan_for(page, choosing(page, nodes), kind, profile, budget)
    except InvalidRequest:
        assert budget < min(profile.tokens(profile.min_side_px * aspect, profile.min_side_px) for aspect in (1, 4))
    else:
        assert profile.tokens(*plan.size) == plan.tokens <= budget
        assert min(plan.size) >= 28


def test_a_reader_that_enlarges_gets_its_cheapest_shape():
    page = graph_of(TABLE)
    assert plan_for(page, choosing(page, [0, 4, 8]), "packed", PROFILES.named("smolvlm"), None).tokens == 320


def whole_page_plan(page, profile=PROFILES.default):
    return plan_for(page, TextEvidence(page.frame.box, np.zeros(len(page)), 1), "full", profile, None)


def with_line_heights(*heights, **facts):
    boxes = np.array([(100, 200 * row, 900, 200 * row + height) for row, height in enumerate(heights)])
    return build_page(ExtractedPage(Frame(1700, 2200), ["Some words"] * len(heights), as_quads(boxes), **facts))


def test_a_page_is_scaled_for_its_smaller_text():
    assert whole_page_plan(with_line_heights(30, 30, 30, 96, 96, 96, 96, 96)).scale == pytest.approx(24 / 30)


@pytest.mark.parametrize(
    ("facts", "long_side"),
    [({}, 550), ({"content": "chart"}, 1536), ({"picture_share": 0.3}, 1536), ({"content": "photo"}, 2200)],
)
def test_large_text_does_not_shrink_the_pictures_beside_it(facts, long_side):
    assert max(whole_page_plan(with_line_heights(96, 96, **facts)).size) == long_side


def test_a_page_shrinks_a_little_to_save_a_row_of_tiles():
    assert whole_page_plan(with_line_heights(96, 96), PROFILES.named("gpt-4o")).size[1] == 512


def test_a_view_says_when_its_text_is_too_small():
    page = graph_of(TABLE)
    plans = [plan_for(page, choosing(page, range(20)), "window", PROFILES.default, budget) for budget in (12, None)]
    assert [plan.legible for plan in plans] == [False, True]
