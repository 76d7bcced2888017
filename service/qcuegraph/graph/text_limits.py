"""How much text a page's graph holds. A question's time and memory grow with it, whatever the number of lines."""

from collections.abc import Sequence
from dataclasses import dataclass

from qcuegraph.graph.text import words

# On one page. 20,000 lines of a dozen words each fit.
MAX_CHARACTERS = 2_000_000
MAX_WORDS = 300_000
MAX_DISTINCT_WORDS = 50_000


@dataclass(frozen=True, slots=True)
class PageText:
    """A page's lines as its graph holds them."""

    texts: list[str]
    words_by_line: list[list[str]]
    is_cut: bool


def within_limits(texts: Sequence[str], ending: str) -> PageText:
    """The lines whole or, where they are past a limit, the start of each long one with `ending` after it."""
    longest = kept_characters = max(map(len, texts), default=0)
    while True:
        kept = [text if len(text) <= kept_characters else text[:kept_characters] + ending for text in texts]
        words_by_line = _words_if_within_limits(kept)
        if words_by_line is not None:
            return PageText(kept, words_by_line, is_cut=kept_characters < longest)
        kept_characters //= 2


def _words_if_within_limits(texts: list[str]) -> list[list[str]] | None:
    if sum(map(len, texts)) > MAX_CHARACTERS:
        return None
    words_by_line, distinct, count = [], set(), 0
    for text in texts:
        words_by_line.append(line_words := words(text))
        distinct.update(line_words)
        count += len(line_words)
        if count > MAX_WORDS or len(distinct) > MAX_DISTINCT_WORDS:
            return None
    return words_by_line
