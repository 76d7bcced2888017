"""A doubtful number is read again from a sharper strip, and changes only for a reading that is sure and whole."""

import numpy as np
import pytest

from qcuegraph.extraction.ocr import Ocr
from qcuegraph.extraction.quads import cut_out_sharp
from qcuegraph.extraction.recognition import Reading, Recogniser
from qcuegraph.graph.page import UNREAD

QUAD = np.array([[10.5, 10.5], [70.5, 10.5], [70.5, 30.5], [10.5, 30.5]], np.float32)


class OneLine:
    def find(self, pixels, threads, max_scale):
        return QUAD[None]


class ReadsInTurn(Recogniser):
    """Gives the first reading once, and the second from then on."""

    def __init__(self, first, second):
        self.next, self.second = first, second

    def read(self, strip):
        reading, self.next = self.next, self.second
        return reading

    def can_read(self, text):
        return True


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (("112.48", 0.9), ("112.45", 0.99), "112.45"),
        (("112.48", 0.9), ("112.45", 0.93), "112.48"),
        (("112.48", 0.99), ("112.45", 1.0), "112.48"),
        (("12.19", 0.9), ("1219", 0.99), "12.19"),
        ((f"{UNREAD}500", 0.9), ("7500", 0.99), f"{UNREAD}500"),
    ],
)
def test_which_of_two_readings_is_kept(first, second, kept):
    ocr = Ocr(OneLine(), ReadsInTurn(Reading(*first), Reading(*second)))
    assert ocr.read(np.full((60, 100), 255, np.uint8)).texts == [kept]


def test_a_level_strip_between_pixels_is_cut_out_unblurred():
    pixels = np.random.default_rng(0).integers(0, 256, (60, 100), np.uint8)
    assert np.array_equal(cut_out_sharp(pixels, QUAD, margin=0.1), pixels[8:32, 8:72])
