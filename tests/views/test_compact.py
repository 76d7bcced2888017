"""How large a compact page is drawn, and what becomes of pages that are not clean and level."""

import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from qcuegraph.errors import InvalidRequest
from qcuegraph.graph.layout import Band, Layout
from qcuegraph.layout.measure import measure_layout
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.draw_compact import draw_compact, render_compact
from qcuegraph.views.profiles import Profiles
from tests.support.compacting import UNSCALED, Sheet

PROFILES = Profiles()
QWEN = PROFILES.named("qwen2.5-vl")


def bill(font_px=30, **colours):
    """Labels on the left and figures far to the right. The last row's are red and blue."""
    sheet = Sheet((1500, 1900), font_px=font_px, **colours)
    for row in range(14):
        sheet.write("Delivered to the harbour office", 100, 200 + 90 * row)
        sheet.write(f"{1047.25 * (row + 1):,.2f}", 1400, 200 + 90 * row, anchor="rs")
    for text, x, anchor, sheet.ink in ("Total", 100, "ls", "#e00000"), ("1100", 1400, "rs", "#0000e0"):
        sheet.write(text, x, 1500, anchor=anchor)
    return sheet


def compact(image, profile=QWEN):
    plan = plan_compact(measure_layout(image), profile)
    return Image.open(io.BytesIO(render_compact(image, plan).data)), plan


def middle_of(image, channel):
    """The x and y of the red ink, or of the blue."""
    pixels = np.asarray(image.convert("RGB"), int)
    ys, xs = np.nonzero(pixels[..., channel] - pixels[..., 1] > 80)
    return np.array([xs.min() + xs.max(), ys.min() + ys.max()]) / 2


def layout_of(*bands, size=(1700, 2200)):
    """Each band is its width, its height and its letter height."""
    return Layout(size, [Band([(0, height)], [(0, width)], letter_px) for width, height, letter_px in bands], 24)


@pytest.mark.parametrize("font_px", [20, 30, 44])
def test_text_comes_out_at_the_readers_font_size(font_px):
    _, plan = compact(bill(font_px).image)
    assert [font_px * scale for scale in plan.scales] == pytest.approx([16] * len(plan.scales), rel=0.12)


def test_fine_print_enlarges_its_band_and_not_the_page():
    sheet = bill()
    sheet.prose(1750, lines=2, font_px=17)
    scales = compact(sheet.image)[1].scales
    assert (30 * scales[0], 17 * scales[-1]) == pytest.approx((16, 16), rel=0.12)


def page_of_large_print():
    sheet = Sheet((1800, 500), font_px=40)
    sheet.prose(80, lines=2), sheet.prose(420, lines=1)
    return sheet


@pytest.mark.parametrize("note", ["EUR 417", "417", "42", "12%", "1,204", "Void"])
def test_a_short_note_in_fine_print_comes_out_at_the_readers_font_size(note):
    sheet = page_of_large_print()
    sheet.write(note, 900, 270, 16)
    assert 16 * plan_compact(measure_layout(sheet.image), QWEN).text_scale == pytest.approx(16, rel=0.12)


def test_a_quotation_mark_is_not_taken_for_fine_print():
    sheet = page_of_large_print()
    sheet.write("They called it “necessary.”", 80, 270)
    assert 40 * plan_compact(measure_layout(sheet.image), QWEN).text_scale == pytest.approx(16, rel=0.12)


def test_clusters_of_dirt_and_a_torn_edge_are_not_taken_for_fine_print():
    sheet, chance = page_of_large_print(), np.random.default_rng(0)
    for left in range(100, 1000, 150):
        for x, y, across, down in chance.integers([left, 250, -6, 3], [left + 40, 280, 6, 9], (9, 4)).tolist():
            sheet.pen.line((x, y, x + across, y + down), "black", 2)
    for x in range(1200, 1300, 20):
        sheet.pen.polygon([(x, 270), (x + 8, 262), (x + 16, 270)], "black")
    assert 40 * plan_compact(measure_layout(sheet.image), QWEN).text_scale == pytest.approx(16, rel=0.12)


def test_a_script_of_many_strokes_is_shown_larger():
    scales = []
    for bars in 2, 5:
        sheet = Sheet()
        for x, y in np.mgrid[100:1100:44, 100:900:80].reshape(2, -1).T.tolist():
            sheet.pen.rectangle((x, y, x + 2, y + 38), "black")
            for top in np.linspace(y, y + 36, bars):
                sheet.pen.rectangle((x, top, x + 36, top + 2), "black")
        scales.append(compact(sheet.image)[1].scales[0])
    assert scales[1] > 1.3 * scales[0]


@pytest.mark.parametrize("colours", [{}, {"paper": "#202028", "ink": "white"}, {"paper": "#e8d8a8"}])
def test_dark_and_tinted_pages_close_as_white_ones_do_and_keep_their_colour(colours):
    view, plan = compact(bill(**colours).image)
    assert plan.tokens < QWEN.tokens(1500, 1900) / 15
    assert middle_of(view, 0)[0] < middle_of(view, 2)[0]


@pytest.mark.parametrize("angle", [-6, -1.5, 0.6, 3])
def test_a_skewed_rows_figure_stays_level_with_its_label(angle):
    view, plan = compact(bill().image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white"))
    assert abs(middle_of(view, 0)[1] - middle_of(view, 2)[1]) <= 2
    assert plan.tokens < QWEN.tokens(1500, 1900) / 12


def curled(image):
    """Its right side falls away, as a page in a photograph does."""
    pixels = np.array(image)
    for x in range(image.width):
        pixels[:, x] = np.roll(pixels[:, x], round(90 * (x / image.width) ** 3), axis=0)
    return Image.fromarray(pixels)


@pytest.mark.parametrize(
    "page",
    [
        curled(bill().image),
        bill(14).image.rotate(2, Image.Resampling.BICUBIC, fillcolor="white"),
        *(
            bill().image.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
            for angle in (11, -17, 30)
        ),
    ],
    ids=["curled", "skewed, in print too small to rotate", "11 degrees", "17 degrees", "30 degrees"],
)
def test_where_lines_are_not_level_the_columns_stay_open(page):
    view = draw_compact(page, plan_compact(measure_layout(page), UNSCALED))
    assert middle_of(view, 2)[0] - middle_of(view, 0)[0] == middle_of(page, 2)[0] - middle_of(page, 0)[0]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_page_is_closed_as_it_lies(angle):
    upright = compact(bill().image)[0]
    view = compact(bill().image.rotate(angle, expand=True))[0].rotate(-angle, expand=True)
    assert view.size == pytest.approx(upright.size, rel=0.15)
    assert middle_of(view, 0)[0] < middle_of(view, 2)[0]


def test_where_the_texts_size_cannot_be_told_nothing_changes():
    sheet = Sheet((900, 700))
    sheet.write("No. 7", 300, 300)
    assert np.array_equal(compact(sheet.image)[0], sheet.image)


def test_small_print_is_never_larger_than_the_reader_would_have_seen_it():
    tiny, claude = layout_of((900, 600, 10)), PROFILES.named("claude")
    assert plan_compact(tiny, claude).drawn_size[0] <= 900 * claude.resize_factor(1700, 2200) + 1
    assert plan_compact(tiny, QWEN).drawn_size == (900, 600)
    assert plan_compact(tiny, claude, is_from_pdf=True).drawn_size[0] > 850  # there it had the exact text


@pytest.mark.parametrize("name", ["smolvlm", "smolvlm-unscaled", "internvl-3", "gemma-4"])
@pytest.mark.parametrize("ink_size", [(400, 150), (790, 490), None])
def test_print_that_a_reader_needs_enlarged_is_seen_as_large_as_on_the_page(name, ink_size):
    profile = PROFILES.named(name)
    layout = layout_of((*ink_size, 4), size=(800, 500)) if ink_size else Layout.unmeasured(800, 500)
    plan = plan_compact(layout, profile)
    seen_scale = plan.drawn_size[0] / plan.layout.bands[0].size[0] * profile.resize_factor(*plan.size)
    assert seen_scale == pytest.approx(profile.resize_factor(800, 500), rel=0.05)
    assert seen_scale > 1.1


def test_a_slight_enlargement_is_given_up_to_save_tiles():
    profile = PROFILES.named("smolvlm-unscaled")
    plan = plan_compact(layout_of((1500, 1500, 20)), profile)
    assert profile.resize_factor(1700, 2200) > 1.15
    assert (plan.size, plan.drawn_size) == ((1536, 1536), (1536, 1536))


def test_a_page_whose_closing_saves_no_token_stays_as_it_is():
    plan = plan_compact(layout_of((832, 571, 9), size=(850, 600)), PROFILES.named("smolvlm-unscaled"))
    assert (plan.layout, plan.drawn_size, plan.size) == (Layout.unmeasured(850, 600), (850, 600), (850, 600))


def test_a_dense_page_of_a_pdf_is_still_closed_where_its_small_print_cannot_have_all_it_wants():
    claude = PROFILES.named("claude")
    plan = plan_compact(layout_of((1612, 1500, 13)), claude, is_from_pdf=True)
    assert plan.tokens <= claude.tokens(1700, 2200)
    assert plan.drawn_size[0] / 1612 > 1.2 * claude.resize_factor(1700, 2200)
    assert plan.layout.letter_px


def test_a_figure_keeps_its_detail_however_large_its_labels():
    plain = layout_of((1200, 900, 48))
    with_figure = replace(plain, bands=[replace(plain.bands[0], has_figure=True)])
    assert [round(plan_compact(layout, QWEN).scales[0], 2) for layout in (plain, with_figure)] == [0.24, 0.7]


@pytest.mark.parametrize(("letter_px", "tiles"), [(36, 1), (30, 2)])
def test_text_gives_up_a_little_size_to_save_a_tile_and_no_more(letter_px, tiles):
    plan = plan_compact(layout_of((1700, 1000, letter_px)), PROFILES.named("gpt-4o"))
    assert plan.tokens == 85 + 170 * tiles


def test_under_a_tight_cap_fine_print_does_not_starve_the_rest():
    plan = plan_compact(layout_of((1200, 1200, 30), (1200, 100, 12)), QWEN, budget=64)
    assert (plan.scales[0] == plan.scales[1], plan.legible) == (True, False)


@given(
    st.sampled_from(list(PROFILES.by_name)),
    st.none() | st.integers(1, 3000),
    st.lists(st.tuples(st.integers(1, 1700), st.integers(1, 500), st.integers(4, 60)), min_size=1, max_size=4),
)
def test_the_cap_is_hard_and_the_view_never_costs_more_than_the_page(name, budget, bands):
    profile = PROFILES.named(name)
    try:
        plan = plan_compact(layout_of(*bands), profile, budget)
    except InvalidRequest:
        with pytest.raises(InvalidRequest):
            plan_compact(Layout.unmeasured(200, 200), profile, budget)
    else:
        assert profile.tokens(*plan.size) == plan.tokens <= min(budget or plan.tokens, profile.tokens(1700, 2200))
        assert draw_compact(Image.new("L", (1700, 2200)), plan).size == plan.size
