"""Reads a PDF page from its text layer, and by OCR wherever that layer is missing, garbled or incomplete."""

import re
import unicodedata
from dataclasses import replace

import cv2
import numpy as np
from rapidfuzz import fuzz

from qcuegraph.extraction.content import with_ink
from qcuegraph.extraction.ink import Ink, find_ink, text_height, working_scale
from qcuegraph.extraction.ocr import Ocr
from qcuegraph.extraction.pdf import PdfPage, PdfWords
from qcuegraph.extraction.quads import from_upright
from qcuegraph.extraction.rules import join_rules
from qcuegraph.graph.boxes import Box, Floats, Frame, as_boxes, as_quads, sizes, union
from qcuegraph.graph.page import ExtractedPage
from qcuegraph.graph.text import fold

# Joining words into lines, in heights of the lower of a line and a word.
MAX_WORD_GAP = 0.9  # a wider gap starts a new cell
MIN_LEVEL_OVERLAP = 0.5
MAX_HEIGHT_RATIO = 2.5
ADDED_MARGIN = 0.14  # added around a line, as OCR does, so that both give boxes of one kind

# Telling a garbled layer.
MAX_UNMAPPED_SHARE = 0.1  # of its characters
MIN_COMMON_SHARE = 0.04  # prose has this share of _COMMON_WORDS; a layer with less is checked against the pixels
CHECKED_LINES = 3
MIN_CHECKED_CHARACTERS, IDEAL_CHECKED_CHARACTERS = 8, 20
MIN_AGREEING_RATIO = 60  # out of 100, between a line and what OCR reads in its place
MIN_CONTRADICTING_CONFIDENCE = 0.8

# Text in pictures.
PICTURE_MARGIN_PX = 24
MAX_PICTURE_SCALE = 0.6  # for the line detector. More finds smaller print, and is slower
SCAN_TEXT_RATIO = 2  # with this many times the layer's text in pictures, the page is a scan and its layer a stamp

_COMMON_WORDS = frozenset(
    "the of and to in for is a on with der die und das von de la le les des et el en y que il di".split()
)
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_OTHER_SCRIPT = re.compile("[\u0400-\u1cff\uac00-\ud7af\ufb50-\ufefc]")  # which the default engine cannot check


def read_pdf_page(page: PdfPage, ocr: Ocr, threads: int) -> ExtractedPage:
    """A page of nothing but sound text is never drawn, which makes it many times quicker than a scan."""
    extracted = _join_into_lines(page.frame, page.words())
    if not extracted.texts or _is_garbled(extracted, page, ocr):
        pixels = np.asarray(page.pixels())
        extracted = ocr.read(pixels, threads)
        return with_ink(extracted, find_ink(pixels, extracted))
    if not page.has_more_than_text():
        return replace(extracted, rules=join_rules(page.rule_boxes(), text_height(extracted)))
    working_copy = np.asarray(page.pixels(working_scale(extracted)))
    ink = find_ink(working_copy, extracted)
    if len(ink.marks) or len(ink.pictures):
        extracted = _with_text_in_pictures(extracted, ink, np.array(page.pixels()), ocr, threads)
        ink = find_ink(working_copy, extracted)
    return with_ink(extracted, ink)


def _join_into_lines(frame: Frame, words: PdfWords) -> ExtractedPage:
    """Joins words that follow each other along the direction in which most of the page is written."""
    first, last = words.first_letters, words.last_letters
    boxes = np.hstack([np.minimum(first[:, :2], last[:, :2]), np.maximum(first[:, 2:], last[:, 2:])])
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    on_page = np.flatnonzero(((middles >= 0) & (middles <= (frame.width, frame.height))).all(axis=1)).tolist()
    frame = replace(frame, angle=_writing_angle(words, on_page))

    line_words: list[list[str]] = []
    line_boxes: list[Box] = []
    for word, box in zip(on_page, as_boxes(frame.upright_boxes(as_quads(boxes[on_page]))), strict=True):
        if line_boxes and _continues(line_boxes[-1], box):
            line_boxes[-1] = union([line_boxes[-1], box])
            line_words[-1].append(words.texts[word])
        else:
            line_boxes.append(box)
            line_words.append([words.texts[word]])
    quads = as_quads(_with_margins(np.array(line_boxes, np.float32).reshape(-1, 4)))
    return ExtractedPage(frame, [" ".join(line) for line in line_words], from_upright(quads, frame))


def _writing_angle(words: PdfWords, on_page: list[int]) -> int:
    """0, 90, 180 or 270 degrees: the way from first to last letter, in scripts that run left to right."""
    left_to_right = [word for word in on_page if unicodedata.bidirectional(words.texts[word][0]) not in ("R", "AL")]
    dx, dy = (words.last_letters[left_to_right, :2] - words.first_letters[left_to_right, :2]).sum(axis=0)
    return 90 * int(np.argmax([dx, dy, -dx, -dy]))


def _continues(line: Box, word: Box) -> bool:
    line_left, line_top, line_right, line_bottom = line
    left, top, right, bottom = word
    lesser_height, greater_height = sorted((line_bottom - line_top, bottom - top))
    is_level = min(line_bottom, bottom) - max(line_top, top) > MIN_LEVEL_OVERLAP * lesser_height
    is_close = max(left - line_right, line_left - right) < MAX_WORD_GAP * lesser_height
    return is_level and is_close and greater_height < MAX_HEIGHT_RATIO * lesser_height


def _with_margins(boxes: Floats) -> Floats:
    margins = sizes(boxes).min(axis=1, keepdims=True) * ADDED_MARGIN
    return np.hstack([boxes[:, :2] - margins, boxes[:, 2:] + margins])


def _is_garbled(layer: ExtractedPage, page: PdfPage, ocr: Ocr) -> bool:
    text = " ".join(layer.texts)
    if len(_UNMAPPED.findall(text)) > MAX_UNMAPPED_SHARE * len(text):
        return True
    words = text.lower().split()
    if sum(word in _COMMON_WORDS for word in words) >= MIN_COMMON_SHARE * len(words):
        return False
    return _pixels_contradict(layer, page, ocr)


def _pixels_contradict(layer: ExtractedPage, page: PdfPage, ocr: Ocr) -> bool:
    """Reads a few lines by OCR. One that agrees clears the layer, and one that is clearly other text condemns it."""
    checkable = [
        (text, quad)
        for text, quad in zip(layer.texts, layer.quads, strict=True)
        if len(text) >= MIN_CHECKED_CHARACTERS and not _OTHER_SCRIPT.search(text)
    ]
    checkable.sort(key=lambda line: abs(len(line[0]) - IDEAL_CHECKED_CHARACTERS))
    is_contradicted = False
    for text, quad in checkable[:CHECKED_LINES]:
        (x0, y0), (x1, y1) = quad.min(axis=0), quad.max(axis=0)
        strip = np.asarray(page.pixels(within=(int(x0), int(y0), int(x1) + 1, int(y1) + 1)))
        reading = ocr.recogniser.read(np.rot90(strip, round(layer.frame.angle / 90)))
        if fuzz.ratio(fold(reading.text), fold(text)) > MIN_AGREEING_RATIO:
            return False
        is_contradicted |= reading.confidence > MIN_CONTRADICTING_CONFIDENCE
    return is_contradicted


def _with_text_in_pictures(layer: ExtractedPage, ink: Ink, pixels: np.ndarray, ocr: Ocr, threads: int) -> ExtractedPage:
    """Adds what OCR finds in the unexplained ink: a logo, a filled form field, a pasted scan."""
    _paint_out(layer.quads, pixels)
    drawn = np.vstack([ink.marks, ink.pictures])
    x0, y0 = np.maximum(drawn[:, :2].min(axis=0) - PICTURE_MARGIN_PX, 0).astype(int)
    x1, y1 = (drawn[:, 2:].max(axis=0) + PICTURE_MARGIN_PX).astype(int)
    found = ocr.read(pixels[y0:y1, x0:x1], threads, MAX_PICTURE_SCALE)
    quads = np.concatenate([layer.quads, found.quads + np.array([x0, y0], np.float32)])
    if sum(map(len, found.texts)) > SCAN_TEXT_RATIO * sum(map(len, layer.texts)):
        layer = replace(layer, frame=replace(layer.frame, angle=found.frame.angle), content=found.content)
    return replace(layer, texts=[*layer.texts, *found.texts], quads=quads)


def _paint_out(quads: Floats, pixels: np.ndarray) -> None:
    """Covers each line with the colour just outside its corner, so that OCR does not read it again."""
    height, width = pixels.shape[:2]
    for quad in np.rint(quads).astype(np.int32):
        x, y = np.clip(quad.min(axis=0) - 1, 0, (width - 1, height - 1))
        cv2.fillConvexPoly(pixels, quad, pixels[y, x].tolist())
