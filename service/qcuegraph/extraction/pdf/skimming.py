"""Skims a PDF's pages: takes their embedded text without drawing it, and has OCR read only their pictures."""

import hashlib
import re
from bisect import bisect_left
from contextlib import closing

import numpy as np
import pypdfium2.raw as raw

from qcuegraph.extraction.large_pages import is_large
from qcuegraph.extraction.ocr import Ocr
from qcuegraph.extraction.pdf import annotations, calls
from qcuegraph.extraction.pdf.file import PdfFile
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.reading import MAX_PICTURE_SCALE, PICTURE_MARGIN_PX
from qcuegraph.extraction.pdf.spelling import UNMAPPED
from qcuegraph.graph.boxes import Box, area, as_boxes, union
from qcuegraph.graph.skim import EmbeddedLines, PageText

MAX_CHARACTERS = 100_000  # a page with more is read at once, and so meets the limits on a page's text
MIN_CHARACTERS_BESIDE_PICTURE = 200  # with fewer, the picture is what the page is about
MAX_PICTURE_SHARE = 0.3  # of the page, and likewise with more
MAX_PICTURES = 8  # on a page. More are mostly the strips of one, which cut its lines
MIN_PICTURE_SIDE_PX = 12  # a thinner one is a rule or a bullet,
MAX_THIN_PICTURES = 40  # unless the page has more than this, and they may be the strips of a scan
MAX_BORDER_SEGMENTS = 10  # a path with no more is a rule, a cell or a frame
MIN_OUTLINE_SEGMENTS = 200  # in a page's shapes. About ten letters, if they are text that was made into outlines

# What gives away a font whose letters are not those that it draws.
MAX_UNMAPPED_SHARE = 0.05  # of the characters. Bullets and ticks are often unmapped
MIN_LATIN_LETTERS, MIN_VOWEL_SHARE = 200, 0.3  # languages have about 0.4, and shuffled letters 0.2

_LINE = re.compile(r"\S[^\r\n\ufffe]*")  # PDFium joins two lines by U+FFFE where a word is hyphenated
_SURROGATE_PAIR = re.compile("[\U00010000-\U0010ffff]")  # in UTF-16, as emoji and the letters of formulas are


class PdfSkimmer:
    """Skims the pages of one open file."""

    def __init__(self, pdf: PdfFile, ocr: Ocr, threads: int) -> None:
        self._pdf, self._ocr, self._threads = pdf, ocr, threads
        self._lines_by_picture: dict[bytes, list[str]] = {}  # so that a logo on every page is read once

    def skim(self, number: int) -> PageText | None:
        """None where the embedded text cannot stand for the page, which must then be read before pages are ranked."""
        with self._pdf.page(number) as page:
            if annotations.has_any(page):
                return None
            lines, pictures = _embedded_lines(page), _pictures(page)
            text = "".join(lines.texts)
            if len(text) > MAX_CHARACTERS or _looks_garbled(text) or _is_mostly_pictures(page, pictures, text):
                return None
            return PageText(lines, [line for box in pictures for line in self._lines_in(page, box)])

    def _lines_in(self, page: PdfPage, picture: Box) -> list[str]:
        """What OCR reads in a picture. Embedded text that lies over it is not drawn, or it would count twice."""
        left, top, right, bottom = picture
        margin = PICTURE_MARGIN_PX
        with page.without(page.text_objects):
            pixels = np.asarray(page.pixels(1, (left - margin, top - margin, right + margin, bottom + margin)))
        digest = hashlib.sha256(pixels.tobytes()).digest()
        if digest not in self._lines_by_picture:
            self._lines_by_picture[digest] = list(self._ocr.read(pixels, self._threads, MAX_PICTURE_SCALE).texts)
        return self._lines_by_picture[digest]


def _is_mostly_pictures(page: PdfPage, pictures: list[Box], text: str) -> bool:
    """Or has some that are too large or too many to be read one by one."""
    if not pictures:
        return False
    if len(pictures) > MAX_PICTURES or is_large(page.frame, is_pdf=True):
        return True
    return len(text) < MIN_CHARACTERS_BESIDE_PICTURE or sum(map(area, pictures)) > MAX_PICTURE_SHARE * page.frame.area


def _embedded_lines(page: PdfPage) -> EmbeddedLines:
    """Each line is measured by its first letter."""
    with closing(page.handle.get_textpage()) as layer:
        text = layer.get_text_range()
        found = list(_LINE.finditer(text))
        starts = _in_utf16_units([line.start() for line in found], text)
        firsts = np.array([raw.FPDFText_GetCharIndexFromTextIndex(layer.raw, start) for start in starts], int)
        boxes = page.as_boxes(calls.loose_rects(calls.address_of(layer.raw), firsts))
    heights = np.maximum(boxes[:, 3] - boxes[:, 1], 1)
    return EmbeddedLines([" ".join(line[0].split()) for line in found], boxes[:, 1].tolist(), heights.tolist())


def _in_utf16_units(places: list[int], text: str) -> list[int]:
    """Places in a text as PDFium counts them, where Python counts a surrogate pair as one character."""
    pairs = [pair.start() for pair in _SURROGATE_PAIR.finditer(text)]
    return [place + bisect_left(pairs, place) for place in places]


def _looks_garbled(text: str) -> bool:
    if not text.isprintable() and len(UNMAPPED.findall(text)) > MAX_UNMAPPED_SHARE * len(text):
        return True
    counts = np.bincount(np.frombuffer(text.lower().encode("ascii", "ignore"), np.uint8), minlength=128)
    letters, vowels = counts[ord("a") : ord("z") + 1].sum(), counts[list(b"aeiouy")].sum()
    return bool(letters >= MIN_LATIN_LETTERS and vowels < MIN_VOWEL_SHARE * letters)


def _pictures(page: PdfPage) -> list[Box]:
    """The images, and the shapes that could be letters. Many small shapes count as one picture."""
    outermost = {each: kind for each, kind in page.outermost_objects.items() if kind != raw.FPDF_PAGEOBJ_TEXT}
    groups = [each for each, kind in outermost.items() if kind == raw.FPDF_PAGEOBJ_FORM]
    drawn = page.objects if groups else outermost
    pictures = [[each] for each, kind in drawn.items() if kind == raw.FPDF_PAGEOBJ_IMAGE]
    segments = {each: calls.segment_count(each) for each, kind in drawn.items() if kind == raw.FPDF_PAGEOBJ_PATH}
    shapes = {each: count for each, count in segments.items() if count > MAX_BORDER_SEGMENTS}
    if sum(shapes.values()) >= MIN_OUTLINE_SEGMENTS:
        pictures.append(list(shapes))
    # The bounds of a group's member are in the group's own units, so the groups stand in for any such picture.
    ungrouped = [objects for objects in pictures if all(each in outermost for each in objects)]
    boxes = [_box_around(page, objects) for objects in ungrouped]
    if len(ungrouped) < len(pictures):
        boxes.append(_box_around(page, groups))
    large = [box for box in boxes if min(box[2] - box[0], box[3] - box[1]) >= MIN_PICTURE_SIDE_PX]
    return large if len(boxes) <= MAX_THIN_PICTURES else boxes


def _box_around(page: PdfPage, objects: list[int]) -> Box:
    width, height = page.frame.width, page.frame.height
    on_page = page.as_boxes(calls.bounds(objects)).clip(0, (width, height, width, height))
    return union(as_boxes(np.rint(on_page).astype(int)))
