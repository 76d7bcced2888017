"""Takes a PDF page's embedded text without drawing it, and tells from its objects how much that text may leave out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np
import pypdfium2.raw as raw

from qcuegraph.extraction.pdf import annotations, calls
from qcuegraph.extraction.pdf.file import PdfFile
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.spelling import UNMAPPED
from qcuegraph.extraction.skims import Picture, SkimmedPage
from qcuegraph.graph.boxes import area, as_boxes, union
from qcuegraph.graph.skim import EmbeddedLines, Skimmer

MAX_CHARACTERS = 100_000  # a page with more is read at once, and so meets the limits on a page's text
MIN_CHARACTERS_BESIDE_PICTURE = 200  # with fewer, the picture is what the page is about
MAX_PICTURE_SHARE = 0.3  # of the page, and likewise with more
MAX_BORDER_SEGMENTS = 10  # a path with no more is a rule, a cell or a frame
MIN_OUTLINE_SEGMENTS = 200  # in a page's shapes. About ten letters, if they are text that was made into outlines

# What gives away a font whose letters are not those that it draws.
MAX_UNMAPPED_SHARE = 0.05  # of the characters. Bullets and ticks are often unmapped
MIN_LATIN_LETTERS, MIN_VOWEL_SHARE = 200, 0.3  # languages have about 0.4, and shuffled letters 0.2

_LINE = re.compile(r"\S[^\r\n\ufffe]*")  # PDFium joins two lines by U+FFFE where a word is hyphenated


def skims_of(pdf: PdfFile, numbers: Sequence[int]) -> Iterator[SkimmedPage | None]:
    """None where the embedded text cannot stand for a page, which must then be read before pages are ranked."""
    skimmer = Skimmer()
    for number in numbers:
        with pdf.page(number) as page:
            skimmed = _skim(page, skimmer)
        yield skimmed


def _skim(page: PdfPage, skimmer: Skimmer) -> SkimmedPage | None:
    if annotations.has_any(page):
        return None
    lines = _embedded_lines(page)
    text, pictures = "".join(lines.texts), _pictures(page)
    is_mostly_picture = len(text) < MIN_CHARACTERS_BESIDE_PICTURE or sum(p.share for p in pictures) > MAX_PICTURE_SHARE
    if len(text) > MAX_CHARACTERS or _looks_garbled(text) or (pictures and is_mostly_picture):
        return None
    return SkimmedPage(skimmer.skim(lines), pictures)


def _embedded_lines(page: PdfPage) -> EmbeddedLines:
    """Each line is measured by its first letter."""
    with closing(page.handle.get_textpage()) as layer:
        found = list(_LINE.finditer(layer.get_text_range()))
        firsts = np.array([raw.FPDFText_GetCharIndexFromTextIndex(layer.raw, line.start()) for line in found], int)
        boxes = page.as_boxes(calls.loose_rects(calls.address_of(layer.raw), firsts))
    heights = np.maximum(boxes[:, 3] - boxes[:, 1], 1)
    return EmbeddedLines([" ".join(line[0].split()) for line in found], boxes[:, 1].tolist(), heights.tolist())


def _looks_garbled(text: str) -> bool:
    if not text.isprintable() and len(UNMAPPED.findall(text)) > MAX_UNMAPPED_SHARE * len(text):
        return True
    counts = np.bincount(np.frombuffer(text.lower().encode("ascii", "ignore"), np.uint8), minlength=128)
    letters, vowels = counts[ord("a") : ord("z") + 1].sum(), counts[list(b"aeiouy")].sum()
    return bool(letters >= MIN_LATIN_LETTERS and vowels < MIN_VOWEL_SHARE * letters)


def _pictures(page: PdfPage) -> list[Picture]:
    """The images, and the shapes that could be letters. Many small shapes count as one picture."""
    outermost = {each: kind for each, kind in page.outermost_objects if kind != raw.FPDF_PAGEOBJ_TEXT}
    groups = [each for each, kind in outermost.items() if kind == raw.FPDF_PAGEOBJ_FORM]
    drawn = page.objects if groups else outermost
    pictures = [[each] for each, kind in drawn.items() if kind == raw.FPDF_PAGEOBJ_IMAGE]
    segments = {each: calls.segment_count(each) for each, kind in drawn.items() if kind == raw.FPDF_PAGEOBJ_PATH}
    shapes = {each: count for each, count in segments.items() if count > MAX_BORDER_SEGMENTS}
    if sum(shapes.values()) >= MIN_OUTLINE_SEGMENTS:
        pictures.append(list(shapes))
    # The bounds of a group's member are in the group's own units, so the groups stand in for any such picture.
    ungrouped = [objects for objects in pictures if all(each in outermost for each in objects)]
    return [_around(page, objects) for objects in ungrouped + [groups] * (len(ungrouped) < len(pictures))]


def _around(page: PdfPage, objects: list[int]) -> Picture:
    size = page.frame.width, page.frame.height
    box = union(as_boxes(np.rint(page.as_boxes(calls.bounds(objects)).clip(0, size * 2)).astype(int)))
    return Picture(box, area(box) / page.frame.area)
