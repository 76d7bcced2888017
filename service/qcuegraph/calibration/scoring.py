"""Judges a reader's replies, and finds the smallest font size that it reads exactly."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from qcuegraph.calibration.pages import CalibrationPage
from qcuegraph.views.profiles import Profile

MAX_STRAY_SLIPS = 1  # among the pages of one size
FAILED_SIZES_TO_STOP = 2  # in a row, at which most pages were misread
SAFETY_MARGIN = 1.2  # for fonts and scans that are worse than the test's. It costs 44% more pixels
LINE_BOX_HEIGHT = 1.35  # over the font size

_SEPARATOR = r"[\W_]{0,3}"
_DECIMAL_MARK = r" ?[.,] ?"
_AMOUNT_START = r"(?<!\d)(?<!\d[.,])"
_CODE_START = r"(?<![A-Z\d])"
_END = r"(?!\d)"


@dataclass(frozen=True)
class SizeScore:
    """How many of the pages of one font size were read exactly."""

    font_px: int
    exact: int
    asked: int

    @property
    def slips(self) -> int:
        return self.asked - self.exact


def is_exact(answer: str, reply: str) -> bool:
    """Whether the reply holds the answer, in whatever sentence, case and punctuation.

    For 58,293.47, "It is $58293.47." counts. "5829347" and "158,293.47" do not.
    """
    whole, point, fraction = answer.partition(".")
    characters = _SEPARATOR.join(filter(str.isalnum, whole))
    pattern = f"{_AMOUNT_START}{characters}{_DECIMAL_MARK}{fraction}" if point else f"{_CODE_START}{characters}"
    return re.search(pattern + _END, unicodedata.normalize("NFKC", reply), re.IGNORECASE) is not None


def score(pages: Sequence[CalibrationPage], replies: Mapping[str, str]) -> list[SizeScore]:
    """One score for each font size, largest first. `replies` is by page name, and a page without one is a slip."""
    scores = []
    for font_px in sorted({page.font_px for page in pages}, reverse=True):
        verdicts = [is_exact(page.answer, replies.get(page.name, "")) for page in pages if page.font_px == font_px]
        scores.append(SizeScore(font_px, sum(verdicts), len(verdicts)))
    return scores


def has_stopped_reading(scores: Sequence[SizeScore]) -> bool:
    """Whether the last sizes went so badly that smaller ones are not worth their calls."""
    last = scores[-FAILED_SIZES_TO_STOP:]
    return len(last) == FAILED_SIZES_TO_STOP and all(size.slips > size.exact for size in last)


def smallest_exact_size(scores: Sequence[SizeScore]) -> int | None:
    """The smallest size with no slip, where the size above it has at most a stray one. `scores` is largest first.

    Where there is no such size, it is the largest with at most a stray slip, or else None.
    """
    exact_sizes = [
        size.font_px
        for above, size in zip([None, *scores], scores, strict=False)
        if size.slips == 0 and (above is None or above.slips <= MAX_STRAY_SLIPS)
    ]
    if exact_sizes:
        return min(exact_sizes)
    return max((size.font_px for size in scores if size.slips <= MAX_STRAY_SLIPS), default=None)


def with_text_sizes(profile: Profile, smallest_exact_px: float) -> Profile:
    """The profile, with the sizes at which views show text to a reader that reads exactly from this font size."""
    font_px = round(SAFETY_MARGIN * smallest_exact_px, 1)
    line_box_px = round(LINE_BOX_HEIGHT * font_px, 1)
    return replace(profile, font_px=font_px, text_px=line_box_px, page_text_px=line_box_px)
