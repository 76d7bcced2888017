"""Measures a page's layout, step by step. It is a pure function of the pixels."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image

from qcuegraph.graph.boxes import Floats, Frame, Ints, as_quads, sizes
from qcuegraph.graph.layout import Band, Layout, Span
from qcuegraph.layout.bands import split_into_bands
from qcuegraph.layout.direction import Slant, is_sideways, measure_slant
from qcuegraph.layout.edges import Edges, find_edges
from qcuegraph.layout.figures import Figures, find_figures
from qcuegraph.layout.gaps import close_gaps
from qcuegraph.layout.letters import find_shapes
from qcuegraph.layout.masks import painted
from qcuegraph.layout.notes import FINE_PRINT_LETTERS, find_notes
from qcuegraph.layout.phrases import Phrases, find_phrases, join_into_runs
from qcuegraph.layout.small_marks import find_small_marks
from qcuegraph.views.draw_compact import levelled
from qcuegraph.views.pixels import grey_if_colourless
from qcuegraph.views.tiled import PageImage, held, is_in_memory

MAX_PIXELS = 7_000_000  # that are searched at once. A larger page is reduced. This is a letter sheet at 270 dpi
MIN_WORKING_LETTER_PX = 5.5  # edges are sought on a copy that is reduced as far as this allows

MIN_LEVELLED_LETTER_PX = 13  # rotating smaller print would spoil it, so there the columns stay open instead
MAX_UNLEVELLED_DRIFT = 0.3  # letter heights that a line may fall across the page, and count as level

# What tells letters from whole words.
SHORT_LETTER_RANK, MAX_USUAL_TO_SHORT = 0.2, 2.2  # the median shape is at most this much taller than that of this rank
MIN_WORD_ASPECT = 1.1  # width over height. Most letters are narrower, and a Chinese character is square

# A page has all of these. Anything else is taken for a photograph.
MIN_LETTERS = 24  # in phrases
MIN_PHRASE_SHARE = 0.15  # of all its shapes of a letter's size
MAX_MARKED_SHARE = 0.6  # of its area
MAX_PICTURE_SHARE, MIN_LETTERS_BY_PICTURE = 0.5, 150  # no more than this under figures, unless it has this many letters


def measure_layout(page: PageImage) -> Layout:
    """`page` is in mode L or RGB.

    Three sizes are in play. The layout is in the page's pixels. Letters are found on `grey`, which is `reduction` times
    smaller, and gaps on the working copy, which is `working_reduction` times smaller and is level.
    """
    unmeasured, page = Layout.unmeasured(*page.size), grey_if_colourless(page)
    reduction = math.ceil(math.sqrt(page.width * page.height / MAX_PIXELS))
    reduced = page if reduction == 1 and is_in_memory(page) else page.reduce(reduction)
    grey = np.asarray(held(reduced if reduced.mode == "L" else reduced.convert("L")))
    shapes = find_shapes(grey)
    if len(shapes.letters) < MIN_LETTERS:
        return unmeasured
    is_transposed = is_sideways(shapes.letters)
    if is_transposed:
        shapes, grey = shapes.transposed(), grey.T
    runs = join_into_runs(shapes.letters, grey)
    phrases = find_phrases(runs, grey)
    if len(phrases.letters) < max(MIN_LETTERS, MIN_PHRASE_SHARE * len(shapes.letters)):
        return unmeasured

    slant = measure_slant(phrases)
    if _may_be_sloping_words(phrases, slant, is_transposed):
        return unmeasured

    usual_px = phrases.usual_letter_px
    fine_print = Phrases.joined(find_notes(runs, grey, usual_px), find_small_marks(runs, shapes, grey, usual_px))

    skew, is_crooked = _skew_to_undo(slant, phrases)
    layout = Layout(page.size, [], usual_px * reduction, is_transposed, skew)
    level = levelled(page, layout)
    working_reduction = max(reduction, int(usual_px * reduction / MIN_WORKING_LETTER_PX))
    working_copy = reduced if level is page and working_reduction == reduction else level.reduce(working_reduction)
    frame = Frame(grey.shape[1] * reduction, grey.shape[0] * reduction, skew)

    def on_working_copy(boxes: Ints) -> Ints:
        on_page = boxes * reduction
        return (frame.upright_boxes(as_quads(on_page)) if skew else on_page) // working_reduction

    phrases = phrases.moved(on_working_copy(phrases.letters), reduction / working_reduction)
    fine_print = fine_print.moved(on_working_copy(fine_print.letters), reduction / working_reduction)
    bands = _measure_bands(held(working_copy), on_working_copy(shapes.letters), phrases, fine_print, is_crooked)
    if not bands:
        return unmeasured
    return replace(layout, bands=[_enlarged(band, working_reduction, level.size) for band in bands])


def _may_be_sloping_words(phrases: Phrases, slant: Slant, is_transposed: bool) -> bool:
    """In a blurred photograph each word is one shape. On a steep slope, its box would pass for a very large letter.

    Such a page is often taken for a sideways one, whose letters are then as unequal in height as words are in length.
    """
    width, height = sizes(phrases.letters).T
    if is_transposed:
        short, usual = np.quantile(height, [SHORT_LETTER_RANK, 0.5])
        return not slant.is_found or bool(usual > MAX_USUAL_TO_SHORT * short)
    return not slant.is_found and bool(np.median((width / height)[height >= np.median(height)]) > MIN_WORD_ASPECT)


def _skew_to_undo(slant: Slant, phrases: Phrases) -> tuple[float, bool]:
    """The angle to rotate the page by, and whether its lines will still not be level."""
    letter_px = phrases.usual_letter_px
    drift_px = abs(math.tan(math.radians(slant.skew))) * np.ptp(phrases.letters[:, 0])
    if slant.is_bent or drift_px <= MAX_UNLEVELLED_DRIFT * letter_px:
        return 0.0, slant.is_bent
    return (slant.skew, False) if letter_px >= MIN_LEVELLED_LETTER_PX else (0.0, True)


def _measure_bands(
    page: Image.Image, letters: Ints, phrases: Phrases, fine_print: Phrases, is_crooked: bool
) -> list[Band]:
    """A photograph has no bands. Everything here is at the size of the working copy."""
    edges = find_edges([np.asarray(channel) for channel in page.split()], letters, phrases.usual_letter_px)
    figures = find_figures(np.asarray(page.convert("L")), edges, phrases.boxes)
    if _is_photograph(edges, figures, len(phrases.letters)):
        return []
    # Nothing is cut out of a phrase either, since a headline's spaces are as wide as a gutter.
    rigid = figures.rigid | painted(phrases.boxes, edges.marks.shape)
    bands = []
    for rows in [(0, page.height)] if is_crooked else split_into_bands(edges, rigid, phrases, fine_print):
        kept_rows, columns = close_gaps(edges, rigid, rows)
        if is_crooked:  # a line that falls across a gap would seem to jump, once the gap was closed
            columns = [(columns[0][0], columns[-1][1])]
        has_figure = any(top < rows[1] and bottom > rows[0] for _, top, _, bottom in figures.detailed.tolist())
        letter_px = _smallest_print(phrases.within(rows).legible_px_by_letter, edges.letter_px)
        letter_px = min(letter_px, fine_print.smallest_px_within(rows))
        bands.append(Band(kept_rows, columns, letter_px, has_figure))
    return bands


def _is_photograph(edges: Edges, figures: Figures, letter_count: int) -> bool:
    if not 0 < edges.marks.mean() <= MAX_MARKED_SHARE:
        return True
    is_mostly_picture = painted(figures.detailed, edges.marks.shape).mean() > MAX_PICTURE_SHARE
    return is_mostly_picture and letter_count < MIN_LETTERS_BY_PICTURE


def _smallest_print(px_by_letter: Floats, usual_px: float) -> float:
    """The smallest size that enough letters have for it to be print, and no dirt.

    It is never more than the page's usual print, so that a title stays larger than the text under it.
    """
    smallest = np.sort(px_by_letter)[:FINE_PRINT_LETTERS]
    return min(usual_px, float(smallest[-1])) if len(smallest) else usual_px


def _enlarged(band: Band, factor: int, size: tuple[int, int]) -> Band:
    """From the working copy's pixels to the page's."""

    def spans(small: list[Span], side: int) -> list[Span]:
        return [(start * factor, min(side, end * factor)) for start, end in small]

    letter_px = round(band.letter_px * factor, 2) if band.letter_px else None
    return Band(spans(band.rows, size[1]), spans(band.columns, size[0]), letter_px, band.has_figure)
