"""Where a page's ink is and how large its text is: all that its compact view is planned from."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

Span = tuple[int, int]  # from a row or column of pixels, up to another


@dataclass(frozen=True)
class Band:
    """A part of the page, from side to side, whose columns line up with no other part's.

    It has one scale and one set of columns, so all that is aligned in it stays aligned. What lies between its spans is
    empty, and may be cut out.
    """

    rows: list[Span]
    columns: list[Span]
    letter_px: float | None  # the height of a capital or a digit in its smallest print. None where it cannot be told
    has_figure: bool = False

    @cached_property
    def size(self) -> tuple[int, int]:
        """Its width and height with the empty space closed."""
        return length(self.columns), length(self.rows)


@dataclass(frozen=True)
class Layout:
    """A page's bands, from the top down. Spans are in pixels of the page once it is transposed and levelled."""

    size: tuple[int, int]  # of the page as it came
    bands: list[Band]
    letter_px: float | None = None  # in its commonest print. None for a photograph, or where there is too little text
    is_transposed: bool = False  # its lines run up or down, so its rows and columns are swapped
    skew: float = 0.0  # degrees by which its lines fall towards the right

    @classmethod
    def unmeasured(cls, width: int, height: int) -> Self:
        """The layout of a page that must stay as it is."""
        return cls((width, height), [Band([(0, height)], [(0, width)], letter_px=None)])

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`, after a trip through JSON."""
        bands = [
            Band(**band | {axis: list(map(tuple, band[axis])) for axis in ("rows", "columns")})
            for band in fields["bands"]
        ]
        return cls(tuple(fields["size"]), bands, fields["letter_px"], fields["is_transposed"], fields["skew"])


def merged(spans: Iterable[Span], max_gap: int = 0) -> list[Span]:
    """The spans in order, with those that overlap or are no more than `max_gap` apart made into one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if not joined or start - joined[-1][1] > max_gap:
            joined.append((start, end))
        elif end > joined[-1][1]:
            joined[-1] = joined[-1][0], end
    return joined


def length(spans: list[Span]) -> int:
    return sum(end - start for start, end in spans)
