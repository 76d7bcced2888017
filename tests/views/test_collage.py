from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from qcuegraph.graph.boxes import Frame, area, contains, gap, union
from qcuegraph.selection.evidence import ObjectEvidence
from qcuegraph.views.collage import arrange, draw_collage
from qcuegraph.views.draw import draw, stand_upright
from qcuegraph.views.plan import plan_view
from qcuegraph.views.profiles import Profile
from qcuegraph.views.tiled import TiledImage, shifted
from tests.support.pages import graph_of

AS_IT_IS = Profile("as-it-is", cell_px=1, min_side_px=1)
CROPS = [(20, 30, 120, 90), (400, 10, 480, 150), (300, 300, 450, 380), (10, 250, 70, 390)]
PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 200, (400, 500, 3), np.uint8))  # nowhere white


def test_crops_are_kept_apart_on_a_sheet_that_is_neither_thin_nor_mostly_empty():
    collage = arrange(CROPS)
    placed = [shifted(crop, x - crop[0], y - crop[1]) for crop, (x, y) in collage.corners.items()]
    assert min(gap(a, b) for a, b in combinations(placed, 2)) >= 5
    assert all(contains((0, 0, *collage.size), box) for box in placed)
    assert max(collage.size) < 2 * min(collage.size)
    assert area((0, 0, *collage.size)) < 1.6 * sum(map(area, CROPS))


@pytest.mark.parametrize("angle", [0, 90])
def test_a_packed_view_has_the_pixels_of_the_crops_on_white_and_no_others(angle):
    page = replace(graph_of([], content="photo"), frame=Frame(*PHOTO.size, angle))
    evidence = ObjectEvidence(union(CROPS), [], 1.0, [0], CROPS)
    plan = plan_view(page, evidence, AS_IT_IS, packed=True, budget=None, is_vector_pdf=False)
    pixels = np.reshape(draw(stand_upright(PHOTO, page.frame), page, plan), (-1, 3))
    wanted = np.vstack([np.reshape(PHOTO.crop(crop), (-1, 3)) for crop in CROPS])
    assert plan.kind == "packed"
    assert sorted(pixels[pixels.min(axis=1) < 255].tolist()) == sorted(wanted.tolist())


def test_a_page_that_is_enlarged_and_in_tiles_gives_the_same_sheet_enlarged():
    collage, doubled = arrange(CROPS), PHOTO.resize((1000, 800), Image.Resampling.NEAREST)
    sheet = draw_collage(TiledImage(doubled.mode, doubled.size, doubled.crop), collage, zoom=2).image
    assert np.array_equal(sheet.resize(collage.size, Image.Resampling.NEAREST), draw_collage(PHOTO, collage, 1).image)
