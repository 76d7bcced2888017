"""Tells how far a strip may be narrowed before it is read. The recogniser's time grows with the strip's width.

A strip is the pixels of one line of text, and the recogniser gives at most one character for each *position*, a slice
of fixed width.

Wide print, as from a typewriter, reads as well at three quarters of its width. Close print does not: the network needs
about two positions for each character, or it drops the second "l" of "will". Strokes are counted to tell them apart.
"""

import cv2
import numpy as np

MIN_WIDTH_SHARE = 0.75  # of a strip's own width. Less saves more time, and misreads more
MIN_ASPECT = 3  # width over height. A shorter strip has too few strokes to count, and little time to save
CLOSE_STROKES = 3.85  # in a stretch as long as the strip is high. It is narrowed until its strokes stand this close
MAX_CHARACTERS_PER_POSITION = 0.55  # a narrowed strip that gives more was misjudged, and is read again

# Strokes are counted along a few rows of a copy of the strip.
COPY_HEIGHT_PX = 48
COUNTED_ROWS = slice(18, 32, 2)  # which cross the small letters
SURROUNDINGS_PX = 9  # along a row. A pixel's darkness is how far it is below their mean
MIN_STROKE_CONTRAST = 0.5  # the darkness of a stroke, in standard deviations of all darknesses


def width_share(strip: np.ndarray) -> float:
    """The share of its own width at which to read a strip, which is (h, w) or (h, w, 3) RGB."""
    aspect = strip.shape[1] / len(strip)
    if aspect < MIN_ASPECT:
        return 1.0
    grey = strip if strip.ndim == 2 else cv2.cvtColor(strip, cv2.COLOR_RGB2GRAY)
    rows = cv2.resize(grey, (round(COPY_HEIGHT_PX * aspect), COPY_HEIGHT_PX))[COUNTED_ROWS]
    darkness = cv2.subtract(cv2.blur(rows, (SURROUNDINGS_PX, 1)), rows, dtype=cv2.CV_32F)
    is_stroke = darkness > MIN_STROKE_CONTRAST * darkness.std()
    starts_stroke = is_stroke[:, 1:] & ~is_stroke[:, :-1]
    strokes_in_row = np.count_nonzero(starts_stroke) / len(rows)
    return float(min(1.0, max(MIN_WIDTH_SHARE, strokes_in_row / aspect / CLOSE_STROKES)))
