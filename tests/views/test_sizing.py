import math
import random

import pytest

from qcuegraph.errors import InvalidRequest
from qcuegraph.views.profiles import Profiles
from qcuegraph.views.sizing import MAX_VIEW_PIXELS, size_compact_page, size_focused_view, size_whole_page
from tests.support.servers import need

PROFILES = Profiles()
READERS = {
    **PROFILES.by_name,
    "gpt-4o at low detail": PROFILES.named("gpt-4o").with_detail("low"),
    "gpt-5.5 at low detail": PROFILES.named("gpt-5.5").with_detail("low"),
}
every_reader = pytest.mark.parametrize("profile", READERS.values(), ids=READERS)


def cases(count=150):
    """Sheets from a word to a poster, and as thin as a line of text, each with a scale and a budget."""
    chance = random.Random(0)
    for _ in range(count):
        sheet = round(2 ** chance.uniform(4, 13)), round(2 ** chance.uniform(4, 13))
        yield sheet, 2 ** chance.uniform(-2.5, 1), round(2 ** chance.uniform(2, 14))


def budgeted_views(profile):
    """Only a budget under the cost of the reader's cheapest image may be refused."""
    cheapest = size_compact_page((1, 1), 1, 1, profile, None).tokens
    for sheet, scale, budget in cases():
        for limit in (budget, cheapest, cheapest + budget % 50):
            for choose_size, scales in (
                (size_whole_page, [scale]),
                (size_focused_view, [scale]),
                (size_compact_page, [scale, 1.5 * scale]),
            ):
                if limit >= cheapest:
                    yield choose_size(sheet, *scales, profile, limit), limit
                else:
                    with pytest.raises(InvalidRequest, match=f"at least {cheapest} tokens"):
                        choose_size(sheet, *scales, profile, limit)


def shows(sizing, sheet, scale):
    """Whether the sheet is drawn at this scale or more, to the nearest pixel."""
    return all(drawn >= side * scale - 0.5 for drawn, side in zip(sizing.drawn_size, sheet, strict=True))


@every_reader
def test_the_token_cap_is_hard(profile):
    for (drawn_size, canvas_size, tokens), budget in budgeted_views(profile):
        assert profile.tokens(*canvas_size) == tokens <= budget
        assert drawn_size[0] <= canvas_size[0] and drawn_size[1] <= canvas_size[1]
        assert max(28, max(canvas_size) / 200) <= min(canvas_size)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["qwen2.5-vl", "qwen3-vl", "qwen-ollama", "qwen3-ollama"])
def test_the_token_cap_holds_by_the_count_of_qwens_own_processor(name):
    need(module="transformers")
    from transformers.models.qwen2_vl.image_processing_qwen2_vl import smart_resize

    profile = PROFILES.named(name)
    cell_area = profile.cell_px**2
    for (_, (width, height), tokens), budget in budgeted_views(profile):
        seen = smart_resize(
            height, width, profile.cell_px, profile.min_cells * cell_area, profile.max_cells * cell_area
        )
        assert math.prod(seen) // cell_area == tokens <= budget


@every_reader
def test_a_compact_page_keeps_its_shape_and_has_no_pixels_that_the_reader_drops(profile):
    for sheet, scale, _ in cases():
        (width, height), canvas_size, _ = size_compact_page(sheet, scale, 1.5 * scale, profile, None)
        assert profile.resize_factor(*canvas_size) >= 1
        assert width * height <= 1.01 * MAX_VIEW_PIXELS
        assert width <= 1.5 * scale * sheet[0] + 1 and height <= 1.5 * scale * sheet[1] + 1
        assert profile.stretches or abs(width * sheet[1] - height * sheet[0]) <= sum(sheet)


@every_reader
def test_no_cheaper_view_shows_a_compact_page_at_the_needed_scale(profile):
    for sheet, scale, _ in cases():
        sizing = size_compact_page(sheet, scale, 1.5 * scale, profile, None)
        try:
            cheaper = size_compact_page(sheet, 3 * scale, 3 * scale, profile, sizing.tokens - 1)
        except InvalidRequest:
            continue
        assert not shows(cheaper, sheet, 1.001 * scale + 0.5 / min(sheet))


@every_reader
def test_a_compact_page_is_seen_as_large_as_is_needed_or_as_the_reader_would_see_the_sheet_itself(profile):
    for sheet, scale, _ in cases():
        if min(sheet) >= profile.min_side_px and max(sheet) <= 20 * min(sheet) and math.prod(sheet) <= MAX_VIEW_PIXELS:
            attainable = min(scale, 1, 0.98 * profile.resize_factor(*sheet))
            assert shows(size_compact_page(sheet, scale, scale, profile, None), sheet, attainable)


@pytest.mark.parametrize(
    ("name", "sheet", "sizing"),
    [
        ("qwen2.5-vl", (600, 820), ((307, 420), (308, 420), 165)),  # whole cells, so that it is not squeezed
        ("qwen3-vl", (200, 200), ((200, 200), (256, 256), 64)),
        ("gpt-4o", (600, 820), ((375, 512), (375, 512), 255)),
        ("gemini-2.5", (600, 700), ((329, 384), (384, 384), 258)),
        ("gemini-2.5", (600, 2400), ((384, 1536), (1152, 1536), 1032)),  # as it is, it would cost 3,096
        ("internvl-3", (600, 820), ((328, 448), (448, 448), 256)),  # and this 1,792
        ("llama-4", (600, 820), ((336, 459), (336, 459), 437)),
        ("smolvlm", (600, 820), ((512, 700), (512, 2048), 320)),
        ("smolvlm-unscaled", (600, 820), ((512, 512), (512, 512), 64)),
    ],
)
def test_a_compact_page_takes_the_cheapest_shape_and_grows_into_it(name, sheet, sizing):
    assert size_compact_page(sheet, 0.5, 1, PROFILES.named(name), None) == sizing


@every_reader
def test_a_guess_at_the_scale_gives_the_view_that_the_search_does(profile, monkeypatch):
    cheapest = size_compact_page((1, 1), 1, 1, profile, None).tokens
    asked = [(sheet, scale, profile, 4 * cheapest + budget) for sheet, scale, budget in cases()]
    guessed = [size_focused_view(*each) for each in asked]
    monkeypatch.setattr("qcuegraph.views.sizing._guess_at_scale", lambda *_: 0)
    assert guessed == [size_focused_view(*each) for each in asked]
