"""Compares what a PDF says that a word is with what OCR reads there. It overlooks what OCR often gets wrong."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from qcuegraph.graph.text import fold

UNMAPPED = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]")  # a glyph that has no letter
_SIGNS = "$€£¥%"  # that matter as letters do
_ANY_PUNCTUATION, _ANY_DASH, _ANY_UNMAPPED = ".", "-", "?"
_LOOKALIKES = (
    str.maketrans("1i|/0×−–—一ー二十", "llllox-----=+")
    | str.maketrans("авезкмнорстух", "abe3kmhopctyx")  # Cyrillic
    | str.maketrans("αβεζηικμνορτυχ", "abezhlkmnoptyx")  # Greek, whose capitals these are
)
_DIGIT_SHAPES = set("ol23456789")
_LIGATURE = re.compile("f[flt]l?|t[tl]l?|st|ct|th")  # as `_shape` writes them, with "l" for "i"


@dataclass(frozen=True)
class Difference:
    """Some of a word's letters, and what OCR reads in their place."""

    letters: range  # their places in the word
    is_ligature: bool  # OCR reads letters that are often drawn as one glyph


@dataclass(frozen=True)
class Comparison:
    is_same: bool
    similarity: float  # from 0 to 1
    differences: list[Difference]  # where OCR reads other letters or digits, and does not only miss some


def compare(claimed: str, read: str) -> Comparison:
    shapes = [_shape(letter) for letter in claimed]
    places = [place for place, shape in enumerate(shapes) for _ in shape]
    ours, theirs = "".join(shapes), "".join(map(_shape, read))
    if _without_punctuation(ours) == _without_punctuation(theirs):
        return Comparison(True, 1, [])
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    differences = []
    for kind, start, end, read_start, read_end in _digit_by_digit(ours, theirs) or matcher.get_opcodes():
        in_its_place = _without_punctuation(theirs[read_start:read_end])
        is_minus_for_digit = ours[start:end].isdigit() and theirs[read_start:read_end] == _ANY_DASH
        if kind == "replace" and (is_minus_for_digit or (in_its_place and _ANY_UNMAPPED not in in_its_place)):
            is_one_glyph = end - start == 1 and bool(_LIGATURE.fullmatch(theirs[read_start:read_end]))
            differences.append(Difference(range(places[start], places[end - 1] + 1), is_one_glyph))
        elif kind == "insert" and start and _LIGATURE.fullmatch(theirs[read_start - 1 : read_end]):
            differences.append(Difference(range(places[start - 1], places[start - 1] + 1), is_ligature=True))
    return Comparison(False, matcher.ratio(), differences)


def is_ligature(text: str) -> bool:
    """Whether these letters are often drawn as one glyph."""
    return bool(_LIGATURE.fullmatch("".join(map(_shape, text))))


def _digit_by_digit(ours: str, theirs: str) -> list[tuple[str, int, int, int, int]]:
    """Where only digits differ, they are compared in place. Else "94" for "49" is one lost and one gained."""
    if len(ours) != len(theirs):
        return []
    places = [place for place, (our, their) in enumerate(zip(ours, theirs, strict=True)) if our != their]
    are_digits = all({ours[place], theirs[place]} <= _DIGIT_SHAPES for place in places)
    return [("replace", place, place + 1, place, place + 1) for place in places] if are_digits else []


@lru_cache(maxsize=4096)
def _shape(letter: str) -> str:
    """One spelling for letters that look alike. A space or an accent has none."""
    if UNMAPPED.match(letter):
        return _ANY_UNMAPPED
    plain = fold(letter).translate(_LOOKALIKES).replace(" ", "")
    return "".join(part if part.isalnum() or part in _SIGNS + _ANY_DASH else _ANY_PUNCTUATION for part in plain)


def _without_punctuation(shapes: str) -> str:
    return shapes.replace(_ANY_PUNCTUATION, "").replace(_ANY_DASH, "")
