"""Draws what the OCR networks are shown while their ranges are measured: strips of one line, and whole pages."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np

from training.letters.strips import draw_strip
from training.letters.texts import any_line, ideographs, line_with_a_name

PAGE_PX = 640
COLOURED_SHARE = 0.25  # of strips and pages, which get ink and paper of any colour
TURNED_SHARE = 0.08  # of strips and pages, since both are read before it is known which way up they stand


def strips(families: list[list[Path]], random: Random) -> Iterator[np.ndarray]:
    """(h, w, 3) RGB pictures of one line each, without end."""
    for strip in _grey_strips(families, random):
        yield _sometimes_turned(_sometimes_coloured(strip, random), random)


def pages(families: list[list[Path]], random: Random) -> Iterator[np.ndarray]:
    """Square RGB pictures, without end: rows of lines, on paper that may have rules, panels and pictures."""
    lines = _grey_strips(families, random)
    while True:
        page = _paper(random)
        usual_height, spacing = random.choice([12, 16, 20, 20, 28, 40]), random.choice([0, 0, 4, 20, 80])
        top = random.randrange(PAGE_PX // 4)
        while top + (height := usual_height * random.choice([1] * 12 + [2, 4])) < PAGE_PX:
            left = random.randrange(PAGE_PX // 4)
            while left < PAGE_PX:
                left += _print(page[top : top + height, left:], next(lines)) + random.choice([0, 0, 30, 200])
            top += height + random.randint(0, spacing)
        yield _sometimes_turned(_sometimes_coloured(page, random), random)


def _grey_strips(families: list[list[Path]], random: Random) -> Iterator[np.ndarray]:
    while True:
        make_line = random.choice([any_line] * 4 + [ideographs, line_with_a_name])
        if strip := draw_strip(make_line(random), families, random):
            yield strip.pixels


def _paper(random: Random) -> np.ndarray:
    noise = np.random.default_rng(random.getrandbits(32))
    page = np.full((PAGE_PX, PAGE_PX, 3), random.choice([255, 255, random.randint(170, 255)]), np.uint8)
    for _ in range(random.choice([0, 0, 2, 6])):  # panels and pictures
        left, top = random.randrange(PAGE_PX), random.randrange(PAGE_PX)
        panel = page[top : top + random.randint(20, 300), left : left + random.randint(20, 500)]
        knots = random.choice(
            [1, 1, 4, 30]
        )  # random colours along each side, which are blended. One gives a flat panel
        panel[:] = cv2.resize(noise.integers(0, 256, (knots, knots, 3), np.uint8), panel.shape[1::-1])
    for _ in range(random.choice([0, 3, 20])):  # rules and frames
        corners = [(random.randrange(PAGE_PX), random.randrange(PAGE_PX)) for _ in range(2)]
        cv2.rectangle(page, corners[0], corners[1], [random.randint(0, 150)] * 3, random.choice([1, 1, 2, 5]))
    return page


def _print(paper: np.ndarray, strip: np.ndarray) -> int:
    """Darkens the paper by the strip's ink, from its left edge and at its height. Gives the width that this took."""
    width = max(1, round(strip.shape[1] * len(paper) / len(strip)))
    scaled = cv2.resize(strip, (width, len(paper)), interpolation=cv2.INTER_AREA)[:, : paper.shape[1]]
    own_paper = max(1, np.quantile(scaled, 0.8))  # the shade of the strip's background, which darkens nothing
    paper[:, :width] = paper[:, :width] * np.minimum(scaled / own_paper, 1)[..., None]
    return width


def _sometimes_coloured(pixels: np.ndarray, random: Random) -> np.ndarray:
    shades = np.atleast_3d(pixels) / 255
    ink, paper = np.zeros(3), np.full(3, 255)
    if random.random() < COLOURED_SHARE:
        ink, paper = (np.array([random.randrange(256) for _ in "rgb"]) for _ in range(2))
    return np.asarray(np.rint(ink + (paper - ink) * shades), np.uint8)


def _sometimes_turned(pixels: np.ndarray, random: Random) -> np.ndarray:
    return np.ascontiguousarray(np.rot90(pixels, random.randint(1, 3) if random.random() < TURNED_SHARE else 0))
