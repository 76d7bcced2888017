"""Reads a PDF page from its text layer, and by OCR wherever that layer is missing, garbled or incomplete."""

import re
import unicodedata
from dataclasses import replace

import cv2
import numpy as np
from rapidfuzz import fuzz

from qcuegraph.extraction.ink import Ink, find_ink, with_ink, working_scale
from qcuegraph.extraction.ocr import Ocr
from qcuegraph.extraction.pdf import PdfPage
from qcuegraph.graph.boxes import Floats, Frame, corners
from qcuegraph.graph.page import Sighting
from qcuegraph.graph.text import fold

WORD_GAP = 0.9  # text heights between two words of one line; a wider gap starts a new cell
MARGIN = 0.14  # text heights added around a line, as OCR does, so that both give boxes of one kind
CHECKED_LINES = 3
MIN_COMMON_SHARE = 0.04  # prose has this many of the words below; a layer with fewer is checked against the pixels
_COMMON = frozenset(
    "the of and to in for is a on with der die und das von de la le les des et el en y que il di".split()
)
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_OTHER_SCRIPT = re.compile("[\u0400-\u1cff\uac00-\ud7af\ufb50-\ufefc]")  # which the default engine cannot check


def read_pdf_page(page: PdfPage, ocr: Ocr, threads: int) -> Sighting:
    sighting = _lines(page.frame, *page.words())
    if not sighting.texts or _is_garbled(sighting, page, ocr):
        pixels = np.asarray(page.pixels())
        sighting = ocr.read(pixels, threads)
        return with_ink(sighting, find_ink(pixels, sighting))
    if not page.has_more_than_text():
        return sighting
    small = np.asarray(page.pixels(working_scale(sighting)))
    ink = find_ink(small, sighting)
    if len(ink.marks) or len(ink.pictures):
        sighting = _with_pictured_text(sighting, ink, np.array(page.pixels()), ocr, threads)
        ink = find_ink(small, sighting)
    return with_ink(sighting, ink)


def _lines(frame: Frame, words: list[str], ends: Floats) -> Sighting:
    """Joins words that follow each other along the direction in which most of the page is written."""
    boxes = np.hstack([ends[:, :, :2].min(axis=1), ends[:, :, 2:].max(axis=1)])
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    shown = np.flatnonzero(((middles >= 0) & (middles <= (frame.width, frame.height))).all(axis=1))
    left_to_right = [at for at in shown if unicodedata.bidirectional(words[at][0]) not in ("R", "AL")]
    dx, dy = (ends[left_to_right, 1, :2] - ends[left_to_right, 0, :2]).sum(axis=0)
    frame = replace(frame, angle=90 * int(np.argmax([dx, dy, -dx, -dy])))
    texts: list[list[str]] = []
    lines: list[list[float]] = []
    for at, (x0, y0, x1, y1) in zip(shown, frame.upright(corners(boxes[shown])).tolist(), strict=True):
        if lines and _continues(lines[-1], x0, y0, x1, y1):
            line = lines[-1]
            line[:] = min(line[0], x0), min(line[1], y0), max(line[2], x1), max(line[3], y1)
            texts[-1].append(words[at])
        else:
            lines.append([x0, y0, x1, y1])
            texts.append([words[at]])
    upright = np.array(lines, np.float32).reshape(-1, 4)
    upright += (
        (upright[:, 2:] - upright[:, :2]).min(axis=1, keepdims=True) * MARGIN * np.array([-1, -1, 1, 1], np.float32)
    )
    to_page = cv2.invertAffineTransform(frame.to_upright)
    return Sighting(frame, [" ".join(text) for text in texts], corners(upright) @ to_page[:, :2].T + to_page[:, 2])


def _continues(line: list[float], x0: float, y0: float, x1: float, y1: float) -> bool:
    height = min(line[3] - line[1], y1 - y0)
    level = min(line[3], y1) - max(line[1], y0) > height / 2 and max(line[3] - line[1], y1 - y0) < 2.5 * height
    return level and max(x0 - line[2], line[0] - x1) < WORD_GAP * height


def _is_garbled(sighting: Sighting, page: PdfPage, ocr: Ocr) -> bool:
    text = " ".join(sighting.texts)
    if len(_UNMAPPED.findall(text)) > len(text) / 10:
        return True
    words = text.lower().split()
    if sum(word in _COMMON for word in words) >= MIN_COMMON_SHARE * len(words):
        return False
    checkable = [at for at, line in enumerate(sighting.texts) if len(line) >= 8 and not _OTHER_SCRIPT.search(line)]
    checkable.sort(key=lambda at: abs(len(sighting.texts[at]) - 20))
    differing = 0
    for at in checkable[:CHECKED_LINES]:
        (x0, y0), (x1, y1) = sighting.quads[at].min(axis=0), sighting.quads[at].max(axis=0)
        strip = np.asarray(page.pixels(within=(int(x0), int(y0), int(x1) + 1, int(y1) + 1)))
        seen = ocr.recogniser.read(np.rot90(strip, round(sighting.frame.angle / 90)))
        if fuzz.ratio(fold(seen.text), fold(sighting.texts[at])) > 60:
            return False
        differing += seen.confidence > 0.8
    return differing > 0


def _with_pictured_text(sighting: Sighting, ink: Ink, pixels: np.ndarray, ocr: Ocr, threads: int) -> Sighting:
    """Adds what OCR finds in the unexplained ink: a logo, a filled form field, a pasted scan."""
    for quad in np.rint(sighting.quads).astype(np.int32):
        x, y = np.clip(quad.min(axis=0) - 1, 0, (pixels.shape[1] - 1, pixels.shape[0] - 1))
        cv2.fillConvexPoly(pixels, quad, pixels[y, x].tolist())
    drawn = np.vstack([ink.marks, ink.pictures])
    x0, y0 = np.maximum(drawn[:, :2].min(axis=0) - 24, 0).astype(int)
    x1, y1 = (drawn[:, 2:].max(axis=0) + 24).astype(int)
    found = ocr.read(pixels[y0:y1, x0:x1], threads, max_scale=0.6)
    quads = np.concatenate([sighting.quads, found.quads + np.array([x0, y0], np.float32)])
    if sum(map(len, found.texts)) > 2 * sum(map(len, sighting.texts)):  # a scan, with a stamp for a text layer
        sighting = replace(sighting, frame=replace(sighting.frame, angle=found.frame.angle), content=found.content)
    return replace(sighting, texts=[*sighting.texts, *found.texts], quads=quads)
