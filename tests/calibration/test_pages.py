import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from qcuegraph.calibration.pages import AMOUNT_LABELS, CODE_LABELS, FONT_SIZES_PX, draw_page, make_pages, page_size_for
from qcuegraph.views.profiles import Profiles


def ink_of(page):
    return np.asarray(Image.open(io.BytesIO(draw_page(page).data)).convert("L")) < 128


@pytest.mark.parametrize("font_px", [44, 25, 14])
def test_capitals_are_as_high_as_on_a_compact_page(font_px):
    (page,) = make_pages(font_px, (512, 512), count=1)
    only_capitals = replace(page, values={"H" * (number + 2): "E" for number in range(40)}, size=(512, 512))
    inked_rows = np.flatnonzero(ink_of(only_capitals).any(axis=1))
    lines = np.split(inked_rows, np.flatnonzero(np.diff(inked_rows) > 1) + 1)
    assert np.median([len(line) for line in lines]) == pytest.approx(0.72 * font_px, abs=1)


def test_the_widest_line_is_not_cut_off_at_the_largest_size():
    (page,) = make_pages(FONT_SIZES_PX[0], count=1)
    for labels, value in (AMOUNT_LABELS, "98,654.32"), (CODE_LABELS, "WM-98654"):
        for half in labels[:4], labels[4:]:
            assert not ink_of(replace(page, values=dict.fromkeys(half, value)))[:, -4:].any()


def test_pages_are_the_same_in_every_run_and_their_answers_vary_and_are_unambiguous():
    assert draw_page(make_pages(20)[1]) == draw_page(make_pages(20)[1])
    answers = [page.answer for font_px in FONT_SIZES_PX for page in make_pages(font_px)]
    assert len(set(answers)) > 0.95 * len(answers)
    assert not set("".join(answers)) & set("O0I1l")


def test_no_shipped_reader_resizes_its_page():
    for profile in Profiles().by_name.values():
        assert profile.resize_factor(*page_size_for(profile)) == pytest.approx(1), profile.name
