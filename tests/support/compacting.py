"""Follows a page's pixels into its compact view."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from qcuegraph.layout.measure import measure_layout
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.draw_compact import draw_compact
from qcuegraph.views.profiles import Profile

UNSCALED = Profile(name="unscaled", cell_px=1, max_cells=10**8, min_side_px=1, font_px=1000)  # it only closes gaps
SENTENCE = "The board reviewed the quarterly figures and approved the budget for the following year"


class Sheet:
    """A page, and a twin of it in which each piece's ink has the piece's number for its shade."""

    def __init__(self, size=(1300, 1500), paper="white", ink="black", font_px=24):
        self.image, self.numbers = Image.new("RGB", size, paper), Image.new("L", size, 0)
        self.pen, self.ink, self.font_px, self.count = ImageDraw.Draw(self.image), ink, font_px, 0

    def piece(self, paint):
        """Numbers whatever `paint(pen)` changes."""
        before = self.image.copy()
        paint(self.pen)
        self.count += 1
        self.numbers.paste(
            self.count, mask=Image.fromarray(np.any(np.asarray(before) != np.asarray(self.image), axis=2))
        )
        return self.count

    def write(self, text, x, y, font_px=None, anchor="ls"):
        font = ImageFont.load_default(font_px or self.font_px)
        left, top, right, bottom = font.getbbox(text, anchor=anchor)
        cover = Image.new("L", (right - left, bottom - top))
        ImageDraw.Draw(cover).text((-left, -top), text, 255, font, anchor)
        self.count += 1
        self.image.paste(self.ink, (x + left, y + top), cover)
        self.numbers.paste(self.count, (x + left, y + top), cover.point(lambda level: 255 * (level > 40)))
        return self.count

    def prose(self, y, lines=3, font_px=None):
        return [
            self.write(SENTENCE, 80, y + round(1.4 * (font_px or self.font_px)) * row, font_px) for row in range(lines)
        ]

    def moves(self):
        """For each piece, how far right and down it moved. None for one that was cut or bent."""
        plan = plan_compact(measure_layout(self.image), UNSCALED)
        before, after = (_pixels_by_number(image) for image in (self.numbers, draw_compact(self.numbers, plan)))
        moves = {}
        for number, source in before.items():
            shown = after.get(number, source[:0])
            is_whole = len(shown) == len(source) and np.array_equal(shown - shown[0], source - source[0])
            moves[number] = tuple((shown[0] - source[0]).tolist()) if is_whole else None
        self.boxes = {number: (*pixels.min(axis=0), *pixels.max(axis=0)) for number, pixels in before.items()}
        self.area = plan.tokens / (self.image.width * self.image.height)
        return moves


def _pixels_by_number(image):
    numbers = np.asarray(image)
    ys, xs = np.nonzero(numbers)
    found = numbers[ys, xs]
    return {number: np.column_stack([xs, ys])[found == number] for number in np.unique(found).tolist()}
