"""Groups chosen letters of a PDF's page into words, each of which is there once."""

import unicodedata
from collections import defaultdict, deque
from dataclasses import dataclass, replace

import numpy as np

from qcuegraph.extraction.pdf.letters import Letters, enclosing
from qcuegraph.graph.boxes import Bools, Floats, Ints, Rectangle

# In line heights.
MAX_LETTER_GAP = 0.9  # within a word, though the PDF has no space there
MAX_GAP_AT_UNSEEN_LETTER = 0.12
MAX_DOUBLED_LETTER_OFFSET = 0.1  # between a letter and its copy, as drawn for a bold look. "ll" is further apart
MAX_DOUBLED_WORD_OFFSET = 0.25  # between a word and its shadow

DOUBLED_WITHIN_LETTERS = 4  # a copy that comes later in the text is found as a whole word
MAX_PLACES_OF_WORD = 200  # that a word is compared with, which bounds the work on a page full of zeros


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Rectangle  # in the page's frame
    letters: Ints  # their indexes
    quarter_turns: int  # of its glyphs, clockwise from upright
    follows_cut: bool = False  # the text before it is cut short, as a spreadsheet's cell is by the next


def find_words(letters: Letters, is_chosen: Bools) -> list[Word]:
    """In the order of the text layer."""
    chosen = _without_doubles(letters, np.flatnonzero(is_chosen))
    if not len(chosen):
        return []
    before, after = chosen[:-1], chosen[1:]
    line_heights = np.maximum(letters.heights[before], letters.heights[after]).clip(1)
    gaps = _gaps(letters.boxes[before], letters.boxes[after]) / line_heights
    spaces_so_far = np.cumsum(letters.follows_space)
    # A text is cut short where its object goes on with a letter that is left out, and another object follows.
    is_cut = ~is_chosen[before + 1] & letters.is_alphanumeric[before + 1]
    is_cut &= letters.objects[before + 1] == letters.objects[before]
    is_cut &= letters.objects[after] != letters.objects[before]
    is_apart = gaps > np.where(is_chosen[before + 1], MAX_LETTER_GAP, MAX_GAP_AT_UNSEEN_LETTER)
    is_apart |= (spaces_so_far[after] > spaces_so_far[before]) | is_cut
    is_apart |= letters.quarter_turns[after] != letters.quarter_turns[before]

    starts = np.flatnonzero(np.append(True, is_apart))
    text = letters.codes[chosen].tobytes().decode("utf-32-le", "surrogatepass")
    words = [
        Word(text[start:end], tuple(box), chosen[start:end], quarter_turns, follows_cut)
        for start, end, box, quarter_turns, follows_cut in zip(
            starts.tolist(),
            [*starts[1:].tolist(), len(chosen)],
            enclosing(letters.boxes[chosen], starts).tolist(),
            letters.quarter_turns[chosen[starts]].tolist(),
            np.append(False, is_cut)[starts].tolist(),
            strict=True,
        )
    ]
    return [word if word.text.isascii() else _as_written(word, letters) for word in words]


def without_shadows(words: list[Word], letters: Letters, lies_over_text: Bools) -> list[Word]:
    """Less each word that is drawn over a copy of itself."""
    if not lies_over_text.any():
        return words
    places: dict[str, deque[Rectangle]] = defaultdict(lambda: deque(maxlen=MAX_PLACES_OF_WORD))
    kept = []
    for word in words:
        left, top, right, _ = word.box
        reach = min(MAX_DOUBLED_WORD_OFFSET * letters.heights.item(word.letters[0]), (right - left) / 2)
        earlier = places[word.text]
        if not any(abs(other[1] - top) < reach and abs(other[0] - left) < reach for other in earlier):
            earlier.append(word.box)
            kept.append(word)
    return kept


def runs_leftward(text: str) -> bool:
    """Whether it is in a script such as Arabic or Hebrew, and has no letters or digits that run the other way."""
    directions = set(map(unicodedata.bidirectional, text))
    return not directions.isdisjoint(("R", "AL")) and directions.isdisjoint(("L", "EN", "AN"))


def boxes_of(words: list[Word]) -> Floats:
    """The words' (n, 4) boxes."""
    return np.array([word.box for word in words], np.float32).reshape(-1, 4)


def _gaps(some: Floats, others: Floats) -> Floats:
    """For each pair of boxes, the wider of the spaces between them, across and down."""
    return np.asarray((np.maximum(some[:, :2], others[:, :2]) - np.minimum(some[:, 2:], others[:, 2:])).max(axis=1))


def _without_doubles(letters: Letters, chosen: Ints) -> Ints:
    """The letters of a ligature such as "ff" share one box too, but they come from one object."""
    codes, objects, corners = letters.codes[chosen], letters.objects[chosen], letters.boxes[chosen, :2]
    is_double = np.zeros(len(chosen), bool)
    for step in range(1, DOUBLED_WITHIN_LETTERS + 1):
        later = step + np.flatnonzero(codes[step:] == codes[:-step])
        offsets = np.abs(corners[later] - corners[later - step]).max(axis=1)
        is_ligature = (offsets == 0) & (objects[later] == objects[later - step])
        is_double[later] |= (offsets < MAX_DOUBLED_LETTER_OFFSET * letters.heights[chosen[later]]) & ~is_ligature
    return chosen[~is_double]


def _as_written(word: Word, letters: Letters) -> Word:
    """PDFium gives a rare character as two halves, and some words of Arabic and Hebrew from the wrong end."""
    text, indexes = word.text, word.letters
    if runs_leftward(text):
        boxes, along = letters.boxes[indexes], word.quarter_turns % 2
        places = (boxes[:, along] + boxes[:, along + 2]) * (1 if word.quarter_turns < 2 else -1)
        if places[0] < places[-1]:
            order = np.argsort(-places, kind="stable")
            text, indexes = "".join(text[place] for place in order.tolist()), indexes[order]
    return replace(word, text=text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), letters=indexes)
