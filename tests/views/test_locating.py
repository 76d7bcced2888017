import numpy as np
import pytest
from PIL import Image, ImageDraw

from qcuegraph.graph.boxes import Frame, iou
from qcuegraph.layout.measure import measure_layout
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.draw import stand_upright
from qcuegraph.views.draw_compact import draw_compact
from qcuegraph.views.locating import box_on_page
from qcuegraph.views.profiles import Profiles
from tests.support.pages import PROSE, TABLE, draw


def red_box(image):
    pixels = np.asarray(image).astype(int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 1] > 120)
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


@pytest.mark.parametrize("profile", ["claude", "smolvlm-unscaled"])
@pytest.mark.parametrize(("turn", "known_turn"), [(0, 0), (3, 0), (90, 0), (-90, 90), (180, 180)])
def test_a_box_in_the_compact_page_leads_back_to_the_same_ink(profile, turn, known_turn):
    page = draw(TABLE + PROSE, (1700, 2200), mode="RGB", ink="black", paper="white")
    ImageDraw.Draw(page).text((1100, 1900), "Paid in full", fill="red", font_size=40, stroke_width=1)
    page = page.rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    frame = Frame(*page.size, known_turn)
    upright = stand_upright(page, frame)
    plan = plan_compact(measure_layout(upright), Profiles().named(profile))
    view = draw_compact(upright, plan)
    shares = tuple(np.divide(red_box(view), view.size * 2))
    assert iou(box_on_page(plan, frame, shares), red_box(page)) > 0.7
