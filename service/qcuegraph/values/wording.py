"""Finds a text on a page letter for letter, whatever its case, its spaces, its punctuation and its line breaks."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from qcuegraph.graph.page import UNREAD, Page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.text import EMPTY_BOX, is_unspaced

KEY_LETTERS = 3  # by which the places where a word starts are looked up
MAX_LINES = 40  # that one text may run over

# A word keeps the marks that change its meaning. An unread letter stays too, and so matches nothing.
_EMAIL = r"\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+"
_GRADE = r"\b(?:[A-D]{1,3}|O)[+−-](?! ?\w)"  # "A+" is not "A-"
_START_OF_NUMBER = r"[<>≤≥](?= ?\.?\d)|(?<![\w).:-])[-−.](?=\d{1,4}(?!\d))"  # "-18" is not "18", nor ".5" "5"
_INSIDE_NUMBER = r"(?<=\d)[.,](?=\d)|(?<=(?<![\w/])\d)/(?=\d(?![\d/]))"  # "1.5" is not "15", nor "1/2" "12"
_LETTER = rf"[^\W_]|{UNREAD}|[\u0900-\u0963\u0e31-\u0e4e]"
_WORD = re.compile(rf"{_EMAIL}|{_GRADE}|(?:{_LETTER}|{_START_OF_NUMBER}|{_INSIDE_NUMBER})+")
_JOINS_A_CODE = re.compile(r"[^\W_][-_@]\d|\d[-_/][^\W_]|[^\W_]@[^\W_]")  # half of "EJ-20417" is not that code
_UNTICKED = re.compile(rf"{EMPTY_BOX} ?$")
_FOLLOWING = (Relation.NEXT, Relation.BELOW, Relation.RIGHT)


class Span(NamedTuple):
    """Part of a line's text."""

    node: int
    start: int
    end: int


class _Letters(NamedTuple):
    """A line's letters run together. `starts` and `ends` lead from a word's edge in them to that in the line."""

    text: str
    starts: dict[int, int]
    ends: dict[int, int]


def letters_of(text: str) -> str:
    """What is compared of a text. Accents count, since a lost one is a misreading."""
    return "".join(map(_plain, _WORD.findall(unicodedata.normalize("NFC", text))))


class Wording:
    """One page's text, indexed by where its words start."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._lines = list(map(_letters_with_edges, page.texts))
        self._starts: dict[str, list[tuple[int, int]]] = {}
        for node, line in enumerate(self._lines):
            for start in line.starts:
                short_words = (length for length in range(1, KEY_LETTERS) if start + length in line.ends)
                for key in {line.text[start : start + length] for length in (*short_words, KEY_LETTERS)}:
                    self._starts.setdefault(key, []).append((node, start))

    @property
    def letters(self) -> list[str]:
        """Of each line."""
        return [line.text for line in self._lines]

    def find(self, text: str) -> Iterator[list[Span]]:
        """Each place where it stands as whole words, but not as the label of a box that is not ticked."""
        sought = letters_of(text)
        keys = (sought[:length] for length in range(1, KEY_LETTERS + 1))
        for node, start in sorted({start for key in keys for start in self._starts.get(key, [])}):
            spans = self._read_on(node, start, sought, [])
            if spans and not _UNTICKED.search(self._page.texts[node], 0, spans[0].start):
                yield spans

    def _read_on(self, node: int, start: int, sought: str, so_far: list[Span]) -> list[Span] | None:
        """The spans that say `sought` from here, going on in the next line, the one below or the one to the right."""
        line = self._lines[node]
        if start not in line.starts or len(so_far) >= MAX_LINES:
            return None
        if line.text.startswith(sought, start):
            end = line.ends.get(start + len(sought))
            return None if end is None else [*so_far, Span(node, line.starts[start], end)]
        rest = line.text[start:]
        if not sought.startswith(rest):
            return None
        so_far = [*so_far, Span(node, line.starts[start], len(self._page.texts[node]))]
        sought = sought[len(rest) :]
        following = (self._page.relations.nearest(node, relation) for relation in _FOLLOWING)
        for other in (*following, node + 1):
            is_new = other is not None and other < len(self._page) and all(other != span.node for span in so_far)
            if other is not None and is_new and self._goes_on_with(other, sought):
                return self._read_on(other, 0, sought, so_far)
        return None

    def _goes_on_with(self, node: int, sought: str) -> bool:
        text = self._lines[node].text
        return bool(text) and (text.startswith(sought) or sought.startswith(text))


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace(",", ".").replace("−", "-")


def _letters_with_edges(text: str) -> _Letters:
    letters, starts, ends = "", {}, {}
    for start, end in _word_spans(text):
        if not _JOINS_A_CODE.fullmatch(text[max(0, start - 2) : start + 1]):
            starts[len(letters)] = start
        letters += _plain(text[start:end])
        if not _JOINS_A_CODE.fullmatch(text[end - 1 : end + 2]):
            ends[len(letters)] = end
    return _Letters(letters, starts, ends)


def _word_spans(text: str) -> Iterator[tuple[int, int]]:
    """In a script without spaces, as Chinese is, each character counts as a word."""
    for word in _WORD.finditer(text):
        start = word.start()
        for place in range(*word.span()) if not word[0].isascii() else ():
            if is_unspaced(text[place]):
                if start < place:
                    yield start, place
                yield place, place + 1
                start = place + 1
        if start < word.end():
            yield start, word.end()
