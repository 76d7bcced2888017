"""Reads a PDF's pages from their text layer where the pixels bear it out, and by OCR everywhere else."""

import re
from dataclasses import replace

import cv2
import numpy as np

from qcuegraph.extraction.content import MAX_CHART_CHARACTERS, has_axis, with_ink
from qcuegraph.extraction.ink import find_ink, text_height, working_scale
from qcuegraph.extraction.large_pages import is_read_in_grey, overview, pixels_for_ocr
from qcuegraph.extraction.ocr import Ocr
from qcuegraph.extraction.pdf import annotations
from qcuegraph.extraction.pdf.drawings import plain_drawings
from qcuegraph.extraction.pdf.file import PdfFile
from qcuegraph.extraction.pdf.forms import lines_and_tick_boxes
from qcuegraph.extraction.pdf.letters import read_letters
from qcuegraph.extraction.pdf.lines import join_into_lines, usual_quarter_turns
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.extraction.pdf.proofreading import Proofreader
from qcuegraph.extraction.pdf.text_layer import TextLayer, sort_letters
from qcuegraph.extraction.pdf.words import boxes_of
from qcuegraph.extraction.quads import cut_out
from qcuegraph.extraction.rules import join_rules
from qcuegraph.extraction.thickness import with_thicknesses
from qcuegraph.extraction.tick_boxes import join_tick_boxes
from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.page import UNDRAWN, ExtractedPage

MAX_UNDRAWABLE_SHARE = 0.5  # of a page's letters. With more, it is as good as blank, and the file is refused
PICTURE_MARGIN_PX = 24
MAX_PICTURE_SCALE = 0.6  # for the line detector. More finds smaller print, and is slower
SCAN_TEXT_RATIO = 2  # with this many times the layer's text in pictures, the page is a scan and its layer a stamp
_DIGITS = re.compile("[0-9]+")


class PdfReader:
    """Reads the pages of one open file."""

    def __init__(self, pdf: PdfFile, ocr: Ocr, proofreader: Proofreader, threads: int) -> None:
        self._pdf, self._ocr, self._proofreader, self._threads = pdf, ocr, proofreader, threads

    def read(self, number: int, page: PdfPage) -> ExtractedPage:
        """`page` is the file's page of that number, opened."""
        with self._pdf.with_annotations_as_text(number, page) as flattened:
            layer = sort_letters(flattened, read_letters(flattened))
            layer.require_fonts(MAX_UNDRAWABLE_SHARE)
            proofread = self._proofreader.check(flattened, layer.letters, layer.seen, self._threads)
        # None unless the page draws nothing but text, rules and shading.
        plain = None if annotations.has_any(page) else plain_drawings(page)
        may_have_cell_sides = plain is None or plain.has_rules_across(usual_quarter_turns(proofread.words))
        known = lines_and_tick_boxes(page, proofread.words, layer.backdrop if may_have_cell_sides else None)
        undrawable = join_into_lines(page.frame, layer.undrawable)
        known = _with_lines(known, replace(undrawable, texts=[UNDRAWN] * len(undrawable.texts)))
        known = _with_lines(known, self._scanned_lines_in_other_scripts(page, layer))
        if not known.texts:
            return self._read_as_scan(page)
        if plain and not proofread.failed and not (plain.has_shading and _may_be_chart(known)):
            return join_tick_boxes(replace(known, rules=join_rules(plain.rules, text_height(known))))
        return join_tick_boxes(self._with_what_is_drawn(page, known, boxes_of(proofread.failed)))

    def _read_as_scan(self, page: PdfPage) -> ExtractedPage:
        image = page.image()
        pixels = pixels_for_ocr(image)
        scanned = with_thicknesses(pixels, self._ocr.read(pixels, self._threads))
        colours = np.asarray(overview(image)) if is_read_in_grey(image) else pixels
        return with_ink(scanned, find_ink(colours, scanned))

    def _scanned_lines_in_other_scripts(self, page: PdfPage, layer: TextLayer) -> ExtractedPage:
        """A scanner's own reading is used only where the engine lacks the letters, and if its numbers are right."""
        recogniser, scanned = self._ocr.recogniser, join_into_lines(page.frame, layer.on_scan)
        foreign = [line for line, text in enumerate(scanned.texts) if not recogniser.can_read(text)]
        pixels = pixels_for_ocr(page.image()) if foreign else np.empty(0)

        def has_right_numbers(line: int) -> bool:
            numbers = _DIGITS.findall(scanned.texts[line])
            strip = np.rot90(cut_out(pixels, scanned.quads[line]), round(scanned.frame.angle / 90))
            read = recogniser.read(strip).text if numbers else ""
            return all(number in read for number in numbers)

        return scanned.keeping(list(filter(has_right_numbers, foreign)))

    def _with_what_is_drawn(self, page: PdfPage, known: ExtractedPage, unread: Floats) -> ExtractedPage:
        """Adds rules, marks, and what OCR finds in the ink that the known lines do not explain.

        `unread` are the boxes of words that are left to OCR.
        """
        working_copy = np.asarray(page.pixels(working_scale(known)))
        ink = find_ink(working_copy, known)
        unexplained = np.vstack([ink.marks, ink.pictures, unread])
        if len(unexplained) and (found := self._read_around(unexplained, known, page)).texts:
            known = _with_lines(known, found)
            ink = find_ink(working_copy, known)
        return with_ink(known, ink)

    def _read_around(self, boxes: Floats, known: ExtractedPage, page: PdfPage) -> ExtractedPage:
        """The lines in and between these boxes, apart from those that are known."""
        pixels = np.require(pixels_for_ocr(page.image()), requirements="W")
        _paint_out(known.quads, pixels)
        x0, y0 = np.maximum(boxes[:, :2].min(axis=0) - PICTURE_MARGIN_PX, 0).astype(int)
        x1, y1 = (boxes[:, 2:].max(axis=0) + PICTURE_MARGIN_PX).astype(int)
        part = pixels[y0:y1, x0:x1]
        found = with_thicknesses(part, self._ocr.read(part, self._threads, MAX_PICTURE_SCALE))
        return replace(found, quads=found.quads + np.array([x0, y0], np.float32))


def _may_be_chart(page: ExtractedPage) -> bool:
    """Whether its shaded rectangles may be bars."""
    return sum(map(len, page.texts)) <= MAX_CHART_CHARACTERS or has_axis(page)


def _with_lines(page: ExtractedPage, more: ExtractedPage) -> ExtractedPage:
    """Where they are most of the page's text, the further lines also say which way up it is, and of what kind."""
    if sum(map(len, more.texts)) > SCAN_TEXT_RATIO * sum(map(len, page.texts)):
        page = replace(page, frame=replace(page.frame, angle=more.frame.angle), content=more.content)
    return replace(
        page,
        texts=[*page.texts, *more.texts],
        quads=np.concatenate([page.quads, more.quads]),
        thicknesses=np.concatenate([page.straight_thicknesses, more.straight_thicknesses]),
    )


def _paint_out(quads: Floats, pixels: np.ndarray) -> None:
    """Covers each line with the colour just outside its corner, so that OCR does not read it again."""
    height, width = pixels.shape[:2]
    for quad in np.rint(quads).astype(np.int32):
        x, y = np.clip(quad.min(axis=0) - 1, 0, (width - 1, height - 1))
        cv2.fillConvexPoly(pixels, quad, pixels[y, x].tolist())
