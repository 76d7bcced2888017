"""Chooses the grey that stands for what a packed view leaves out. It must not pass for the tint of a cell."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from PIL import Image

from qcuegraph.views.pixels import background
from qcuegraph.views.tiled import PageImage, tiles_of

# In grey levels.
FROM_PAPER = 45  # towards mid grey, where no cutting has such a tint
MIN_FROM_TINT = 28  # for two flat areas to be told apart
MAX_UNEVENNESS = 8  # between neighbouring samples of one tint
CHOICES = np.arange(40, 216)  # what is nearer to black or white would look like ink or empty paper

SAMPLES_PER_TEXT_HEIGHT = 6
MIN_TINT_SAMPLES = 24  # about the margin of a short word. Fewer alike are chance, or the inside of bold strokes


def omission_grey(page: PageImage, cuttings: Sequence[PageImage], text_px: int) -> int:
    """The grey nearest to the usual one that is unlike every ground in the cuttings, or else like the least of them."""
    step = max(1, text_px // SAMPLES_PER_TEXT_HEIGHT)
    samples = (next(tiles_of(cutting)) for cutting in cuttings)  # a huge cutting is judged by its first tile
    counts = np.sum([np.bincount(_even_shades(sample, step), minlength=256) for sample in samples], axis=0)
    paper = round(fmean(background(page)))
    usual = paper - FROM_PAPER if paper > 127 else paper + FROM_PAPER
    alike = np.convolve(counts, np.ones(2 * MIN_FROM_TINT - 1, int), "same")[CHOICES]
    return int(CHOICES[np.lexsort((np.abs(CHOICES - usual), np.maximum(alike, MIN_TINT_SAMPLES)))[0]])


def _even_shades(cutting: Image.Image, step: int) -> np.ndarray:
    """The shades of those samples that are like two beside them and the one above, as ground is and letters are not."""
    size = max(1, cutting.width // step), max(1, cutting.height // step)
    shades = np.asarray(cutting.resize(size, Image.Resampling.NEAREST).convert("L")).astype(np.int16)
    is_like_next = np.abs(shades[:, 1:] - shades[:, :-1]) <= MAX_UNEVENNESS
    is_like_above = np.abs(shades[1:, 2:] - shades[:-1, 2:]) <= MAX_UNEVENNESS
    return np.asarray(shades[1:, 2:][is_like_next[1:, 1:] & is_like_next[1:, :-1] & is_like_above])
