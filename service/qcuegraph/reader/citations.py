"""Holds a reader's answer against the lines that it was shown."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from rapidfuzz import fuzz, process

from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.text import fold, words
from qcuegraph.graph.word_lists import MONTHS
from qcuegraph.question.patterns import any_of
from qcuegraph.question.request import Request
from qcuegraph.question.word_lists import STOP_WORDS
from qcuegraph.schemas import Citation
from qcuegraph.selection.gate import Verdict
from qcuegraph.values.printed import PrintedValues, only_value_in

MAX_ANSWER_WORDS = 80  # that are checked
MAX_REFUSAL_CHARACTERS = 500  # from the start of an answer, in which a refusal is sought

MIN_SEEN_WORD_RATIO = 70  # out of 100, between a word of the answer and one that was shown
MIN_SEEN_SHARE = 0.5  # of an answer's words

MIN_DISTINCTIVE_CHARACTERS = 8  # a shorter answer must match exactly, and may stand on the page by chance
MIN_CITED_RATIO = 88  # out of 100, between a distinctive answer and the page's text, which may have OCR slips
EXTRA_WORDS = 2  # that the page may split an answer into
CLEAR_LEAD = 2.0  # how much likelier one place must be than the next, when a short answer stands in several
MAX_SEARCHED_WORDS = 10_000  # of one page, for a citation. Where more were shown, those of the likeliest lines

_CANNOT = r"(?:can ?not|can't|could ?n[o']t|unable to|do(?:es)? ?n[o']t) (?:be )?"
_REFUSAL = any_of(rf"""
    {_CANNOT}(?:find|found|see|read|determine|tell|answer|locate|identify|know)\w*
    {_CANNOT}(?:contain|show|provide|mention|include|specify)
    not (?:\w+ )?(?:visible|found|shown|present|provided|specified|mentioned|available|legible|stated|given|enough)
    not in the (?:image|document)|no (?:\w+ )?(?:information|answer|mention)
    ^(?:the \w+|it) {_CANNOT}(?:say|state|list)\D*$
    ^no (?:[a-z]+ ){{1,3}}(?:is|are) (?:given|stated|shown|listed|printed|mentioned|specified)\W*$
    ^\W*(?:unanswerable|unknown|unclear|none|n/a)?\W*$
    nicht (?:zu )?(?:finden|sichtbar|erkenn\w+)|ne (?:peux|trouve) pas|no (?:puedo|se encuentra)
    无法|找不到|見つかりません
""")


@dataclass(frozen=True)
class ShownLines:
    """The lines of one page that were in the reader's view."""

    page_number: int
    page: Page
    nodes: Collection[int]
    scores: Sequence[float]  # one for every node of the page


@dataclass(frozen=True)
class CitedLines:
    """Lines, one after another, in which an answer stands."""

    lines: ShownLines
    nodes: list[int]

    @property
    def score(self) -> float:
        return max(self.lines.scores[node] for node in self.nodes)


@dataclass(frozen=True)
class _Search:
    """The lines of one page in which an answer is sought."""

    lines: ShownLines
    nodes: Collection[int]
    left_out: list[float]  # the scores of the other lines that were shown. The answer may stand in those too


def check(answer: str, request: Request, shown: Sequence[ShownLines]) -> Verdict:
    """Whether the answer is a refusal, and if not, whether the lines that were shown bear it out."""
    if is_refusal(answer):
        return "refusal"
    is_printed = is_supported(answer, request, shown) or _places_in_other_notations(answer, map(_search_of, shown))
    return "supported" if is_printed else "unsupported"


def is_refusal(answer: str) -> bool:
    """Whether the reader says that it cannot find the answer, or says nothing."""
    return bool(_REFUSAL.search(fold(answer[:MAX_REFUSAL_CHARACTERS])))


def is_supported(answer: str, request: Request, shown: Sequence[ShownLines]) -> bool:
    """Whether every number of the answer was shown, and most of its other words. It is looser than a citation.

    A month need not have been, since the page may print it as a number.
    """
    seen = [word for lines in shown for node in lines.nodes for word in lines.page.words_of(node)]
    seen_words, seen_run_together = list(set(seen)), "".join(seen)
    seen_numbers = set(map(_without_zeros, seen_words))
    claimed = [word for word in _claim(answer, request) if word not in STOP_WORDS and word not in MONTHS]
    if any(_without_zeros(number) not in seen_numbers for number in _numbers_among(claimed)):
        return False
    were_seen = [
        word in seen_run_together
        or bool(process.extractOne(word, seen_words, scorer=fuzz.ratio, score_cutoff=MIN_SEEN_WORD_RATIO))
        for word in claimed
        if not _is_number(word)
    ]
    return sum(were_seen) >= MIN_SEEN_SHARE * len(were_seen)


def cite(answer: str, request: Request, shown: Sequence[ShownLines]) -> CitedLines | None:
    """The one place where the answer stands, or None where there is none or no telling which."""
    whole_answer = words(answer)[:MAX_ANSWER_WORDS]
    if whole_answer in (["yes"], ["no"]) or is_refusal(answer):
        return None
    searches = list(map(_search_of, shown))
    for sought in whole_answer, _claim(answer, request):
        found = (_place_from(node, sought, search.lines) for search in searches for node in search.nodes)
        if places := [place for place in found if place]:
            return _clear_best(places, searches, sought)
    places = _places_in_other_notations(answer, searches)
    return _clear_best(places, searches, _claim(answer, request)) if places else None


def citations_of(page_number: int, page: Page, nodes: Iterable[int]) -> list[Citation]:
    return [Citation(page=page_number, box=page.box_of[node], text=page.texts[node]) for node in nodes]


def _clear_best(places: list[CitedLines], searches: list[_Search], sought: list[str]) -> CitedLines | None:
    """A name that stands twice is the same fact. A short number that does may be another one."""
    best, *others = sorted(places, key=lambda place: -place.score)
    is_distinctive = len("".join(sought)) >= MIN_DISTINCTIVE_CHARACTERS
    rivals = [place.score for place in others] + [score for search in searches for score in search.left_out]
    return best if is_distinctive or not rivals or best.score > CLEAR_LEAD * max(rivals) else None


def _places_in_other_notations(answer: str, searches: Iterable[_Search]) -> list[CitedLines]:
    """For an answer with one date or one amount: "2026-03-14" stands in "14 March 2026", and "1284.5" in "1.284,50"."""
    value = only_value_in(answer[:MAX_REFUSAL_CHARACTERS])
    if value is None:
        return []
    return [
        CitedLines(search.lines, place.nodes)
        for search in searches
        for place in PrintedValues(search.lines.page_number, search.lines.page, search.nodes).find(value)
    ]


def _search_of(lines: ShownLines) -> _Search:
    page = lines.page
    if len(page.word_ids) <= MAX_SEARCHED_WORDS:
        return _Search(lines, lines.nodes, [])
    likeliest_first = sorted(lines.nodes, key=lines.scores.__getitem__, reverse=True)
    words_so_far = np.diff(page.word_starts, append=len(page.word_ids)).take(likeliest_first).cumsum()
    count = words_so_far.searchsorted(MAX_SEARCHED_WORDS, "right")
    return _Search(lines, likeliest_first[:count], [lines.scores[node] for node in likeliest_first[count:]])


def _claim(answer: str, request: Request) -> list[str]:
    """The answer without the sentence around it: "The total is 12.50" claims "12.50"."""
    said = words(answer)[:MAX_ANSWER_WORDS]
    new = [position for position, word in enumerate(said) if word not in STOP_WORDS and word not in request.words]
    return said[new[0] : new[-1] + 1] if new else said


def _is_number(word: str) -> bool:
    return word[0].isdigit()


def _numbers_among(some_words: Sequence[str]) -> list[str]:
    return list(filter(_is_number, some_words))


def _without_zeros(number: str) -> str:
    """Makes "012.50" and "12.5" the same."""
    return (number.rstrip("0").rstrip(".") if "." in number else number).lstrip("0")


def _place_from(first_node: int, sought: list[str], lines: ShownLines) -> CitedLines | None:
    """The place where the sought words start in this line, following its paragraph as far as it was shown."""
    page, max_words = lines.page, len(sought) + EXTRA_WORDS
    text = page.words_of(first_node)
    starts, node_of_word = range(len(text)), [first_node] * len(text)
    node = page.relations.nearest(first_node, Relation.NEXT)
    while node is not None and node in lines.nodes and len(text) < len(starts) + max_words:
        text += page.words_of(node)
        node_of_word += [node] * (len(text) - len(node_of_word))
        node = page.relations.nearest(node, Relation.NEXT)

    sought_text = "".join(sought)
    for start in (start for start in starts if text[start][0] == sought_text[:1]):
        for end, printed in enumerate(accumulate(text[start : start + max_words]), start + 1):
            if _reads_as(printed, sought_text) and _numbers_among(text[start:end]) == _numbers_among(sought):
                return CitedLines(lines, list(dict.fromkeys(node_of_word[start:end])))
    return None


def _reads_as(printed: str, sought: str) -> bool:
    """Both are without spaces. A distinctive answer may differ from the page by a slip."""
    if len(sought) < MIN_DISTINCTIVE_CHARACTERS:
        return printed == sought
    is_near = printed[0] == sought[0] and abs(len(printed) - len(sought)) <= 1
    return is_near and fuzz.ratio(printed, sought) >= MIN_CITED_RATIO
