"""The quick ways to measure a page give what the plain ones do."""

import cv2
import numpy as np
import pytest

from qcuegraph.layout.letters import PAPER_REACH, paper_around
from qcuegraph.layout.masks import boxes_of, painted

SHAPE = (90, 120)


def random_boxes(count, seed):
    chance = np.random.default_rng(seed)
    corners = chance.integers(-4, 125, (count, 2))
    return np.hstack([corners, corners + chance.integers(1, 12, (count, 2))])


@pytest.mark.parametrize("count", [0, 3, 60, 400])
def test_a_mask_has_the_pixels_of_its_boxes_however_many_they_are(count):
    x0, y0, x1, y1 = (boxes := random_boxes(count, seed=1)).T[:, :, None, None]
    y, x = np.indices(SHAPE)
    assert np.array_equal(painted(boxes, SHAPE), ((x0 <= x) & (x < x1) & (y0 <= y) & (y < y1)).any(axis=0))


@pytest.mark.parametrize("count", [0, 3, 60, 400])
def test_the_boxes_of_a_mask_are_those_that_opencv_finds(count):
    mask = painted(random_boxes(count, seed=2), SHAPE)
    parts = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
    assert sorted(boxes_of(mask).tolist()) == sorted([x, y, x + width, y + height] for x, y, width, height, _ in parts)


@pytest.mark.parametrize("count", [0, 30, 120, 900])
def test_the_paper_is_the_median_everywhere(count):
    shades = np.random.default_rng(3).integers(0, 255, SHAPE, np.uint8)
    samples = np.where(painted(random_boxes(count, seed=4), SHAPE), shades, np.uint8(255))
    samples[:3] = samples[50:58] = 90  # tinted bands, of which one is at the page's edge
    assert np.array_equal(paper_around(samples), cv2.medianBlur(samples, PAPER_REACH))
