"""Lays cuttings out on a sheet, with the space between them closed. Order and alignment stay, and no line is cut."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qcuegraph.graph.layout import Span, length, merged
from qcuegraph.selection.cuttings import Cutting

# In text heights.
COLUMN_GAP = 1.2  # left between columns: too wide to be read as a space within a word or number
ROW_GAP = 0.4
OMISSION_HEIGHT = 0.45  # of the band that stands for what is left out between two rows


@dataclass(frozen=True, slots=True)
class Packing:
    """The rows and columns of the upright page that are kept. Between each two strips there is a band."""

    cuttings: Sequence[Cutting]  # what is shown within them
    strips: list[list[Span]]  # the rows of each run of cuttings that has nothing left out between
    columns: list[Span]
    band_px: int

    @property
    def size(self) -> tuple[int, int]:
        return length(self.columns), sum(map(length, self.strips)) + self.band_px * (len(self.strips) - 1)


def pack(cuttings: Sequence[Cutting], inked_columns: Iterable[Span], text_height: int) -> Packing:
    """`inked_columns` are the spans that must stay whole. `text_height` is that of the taller lines."""
    band_px = round(OMISSION_HEIGHT * text_height) + 1
    inked_rows = merged(span for cutting in cuttings for span in cutting.rows)
    strips = []
    for top, bottom in merged((cutting.box[1::2] for cutting in cuttings), max_gap=band_px):
        starting_in_strip = inked_rows[bisect_left(inked_rows, (top,)) : bisect_left(inked_rows, (bottom,))]
        strips.append(_with_gaps(starting_in_strip, ROW_GAP * text_height, (top, bottom)))
    columns = merged(inked_columns)
    columns = _with_gaps(columns, COLUMN_GAP * text_height, (columns[0][0], columns[-1][1]))
    return Packing(cuttings, strips, columns, band_px)


def _with_gaps(inked: list[Span], gap: float, within: Span) -> list[Span]:
    """The spans, with as much of the space between each two as stays."""
    margin, (first, last) = round(gap / 2), within
    return merged((max(first, start - margin), min(last, end + margin)) for start, end in inked)
