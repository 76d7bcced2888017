"""The letters that a PDF says it has on a page, whether they can be seen or not. Any character but a space is one."""

import re
import sys
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import pypdfium2.raw as raw

from qcuegraph.extraction.pdf import calls
from qcuegraph.extraction.pdf.fonts import Font
from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.graph.boxes import Bools, Floats, Ints
from qcuegraph.graph.text import EMPTY_BOX, TICKED_BOX

MIN_OUTLINE_UNITS = 2  # of the PDF's own, each way, in a glyph that draws something
SAME_PLACE_PX = 0.01  # the rounding error in a box
_SPACE = re.compile(r"[^\S\x00-\x08\x0b\x0c\x0e-\x1f\x85]")  # not control codes, which unmapped ligatures get
_SPACE_BY_SMALL_LETTER = re.compile("(?<=[ -~]) (?=[a-z])|(?<=[a-z]) (?=[ -~])")
_HYPHEN_CODES = re.compile("[\x02\ufffe]")  # PDFium gives these for a hyphen that ends a line

# Wingdings has no code for its pictures in Unicode, so a PDF gives the keys that they were typed with.
_WINGDINGS = dict.fromkeys("opqr¨¡¢m", EMPTY_BOX) | dict.fromkeys("xýþ¤", TICKED_BOX) | {"ü": "✓", "û": "✗"}
_PICTURE_FONT = re.compile("wingdings|webdings", re.IGNORECASE)
_PLAIN_WINGDINGS = re.compile(r"wingdings(?!\W?[23])", re.IGNORECASE)
_SAME_MEANING = str.maketrans(
    dict.fromkeys("❏❐❑❒", EMPTY_BOX) | dict.fromkeys("☒⊠🗹🗷", TICKED_BOX) | {"\xad": "-", "\uf0b7": "•"}
)


@dataclass(frozen=True, eq=False)
class Letters:
    """In the order of the text layer. Boxes are in the page's frame. They are valid while their page is open."""

    text: str
    boxes: Floats  # (n, 4) the room that each takes on its line
    ink_boxes: Floats  # (n, 4) around its outline
    follows_space: Bools
    quarter_turns: Ints  # clockwise from upright
    objects: Ints  # the address of the text object that draws it
    font_ids: Ints  # in `fonts`
    fonts: list[Font]

    def __len__(self) -> int:
        return len(self.text)

    def font_of(self, letter: int) -> Font:
        return self.fonts[int(self.font_ids[letter])]

    def is_meant_to_show(self, letter: int) -> bool:
        return bool(calls.render_mode(self.objects.item(letter)) != raw.FPDF_TEXTRENDERMODE_INVISIBLE)

    @cached_property
    def codes(self) -> Ints:
        return np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32)

    @cached_property
    def is_alphanumeric(self) -> Bools:
        return np.fromiter(map(str.isalnum, self.text), bool, len(self))

    @cached_property
    def spans(self) -> Ints:
        """For a letter of replacement text, the address of its span's mark. For any other, 0."""
        spans = np.zeros(len(self), np.int64)
        has_no_glyph = (np.abs(self.boxes - self.ink_boxes) < SAME_PLACE_PX).all(axis=1)  # which spares most calls
        distinct, object_ids = np.unique(self.objects[has_no_glyph], return_inverse=True)
        spans[has_no_glyph] = np.array([calls.span_of(each) for each in distinct.tolist()], np.int64)[object_ids]
        return spans

    @cached_property
    def heights(self) -> Floats:
        """Of each one's line, whichever way it is turned."""
        left, top, right, bottom = self.boxes.T
        return np.asarray(np.where(self.quarter_turns % 2, right - left, bottom - top))


def read_letters(page: PdfPage) -> Letters:
    with closing(page.handle.get_textpage()) as text_page:
        layer = calls.address_of(text_page.raw)
        characters = _without_false_spaces(layer, _characters(layer, text_page.count_chars()))
        is_space = np.zeros(len(characters), bool)
        is_space[[space.start() for space in _SPACE.finditer(characters)]] = True
        candidates = np.flatnonzero(~is_space)
        objects = np.array([calls.object_at(layer, index) or 0 for index in candidates.tolist()], np.int64)
        indexes, objects = candidates[objects != 0], objects[objects != 0]

        distinct, object_ids = np.unique(objects, return_inverse=True)
        font_handles, font_ids = np.unique([calls.font_of(each) for each in distinct.tolist()], return_inverse=True)
        fonts, font_ids = [Font.at(handle) for handle in font_handles.tolist()], font_ids[object_ids]
        follows_space = is_space[indexes - 1] | (indexes == indexes[:1])
        return Letters(
            text=_as_meant([characters[index] for index in indexes.tolist()], fonts, font_ids),
            boxes=page.as_boxes(calls.loose_rects(layer, indexes)),
            ink_boxes=page.as_boxes(calls.ink_rects(layer, indexes)),
            follows_space=follows_space,
            quarter_turns=_quarter_turns(page, layer, indexes[follows_space])[np.cumsum(follows_space) - 1],
            objects=objects,
            font_ids=font_ids,
            fonts=fonts,
        )


def enclosing(boxes: Floats, starts: Ints) -> Floats:
    """The box around each run of (n, 4) boxes. `starts` are where the runs begin."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _characters(layer: int, count: int) -> str:
    codes = map(calls.code_at, repeat(layer), range(count))
    characters = "".join([chr(code) if code <= sys.maxunicode else "\0" for code in codes])
    return _HYPHEN_CODES.sub(lambda code: "-" if calls.is_hyphen(layer, code.start()) else code[0], characters)


def _without_false_spaces(layer: int, characters: str) -> str:
    """A ligature may be given as a space, as in "pro t". It has an outline, and is a glyph without a letter."""
    spaces = np.array([space.start() for space in _SPACE_BY_SMALL_LETTER.finditer(characters)], int)
    sides = np.abs(np.diff(calls.ink_rects(layer, spaces), axis=1))[:, 0]
    for space in spaces[sides.min(axis=1) > MIN_OUTLINE_UNITS].tolist():
        before, its_own = np.abs(np.diff(calls.ink_rects(layer, np.array([space - 1, space])), axis=1))
        if not np.allclose(before, its_own, rtol=0.01):  # text that stands in for a drawing gets equal boxes
            characters = f"{characters[:space]}\0{characters[space + 1 :]}"
    return characters


def _as_meant(characters: list[str], fonts: list[Font], font_ids: Ints) -> str:
    """With one character for each kind of tick box, and a bullet for any other picture."""
    for font_id, font in enumerate(fonts):
        if _PICTURE_FONT.search(font.name):
            meanings = _WINGDINGS if _PLAIN_WINGDINGS.search(font.name) else {}
            for letter in np.flatnonzero(font_ids == font_id).tolist():
                code = ord(characters[letter])
                if code >> 8 in (0, 0xF0):  # the key as it is, or moved to the private use area
                    characters[letter] = meanings.get(chr(code & 0xFF), "•")
    return "".join(characters).translate(_SAME_MEANING)


def _quarter_turns(page: PdfPage, layer: int, indexes: Ints) -> Ints:
    """Which way the glyphs stand, which is not always the way that they follow each other."""
    signs = np.sign([calls.font_size_at(layer, index) or 1 for index in indexes.tolist()])
    baselines = calls.matrices(layer, indexes)[:, :2] * signs[:, None]
    dx, dy = (page.to_pixels(baselines) - page.to_pixels(np.zeros((1, 2)))).T
    return np.asarray(np.rint(np.arctan2(dy, dx) / (np.pi / 2)).astype(int) % 4)
