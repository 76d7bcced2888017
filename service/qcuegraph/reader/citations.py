"""Holds a reader's answer against the lines that it was shown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rapidfuzz import fuzz, process

from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Edge
from qcuegraph.graph.text import fold, words
from qcuegraph.selection.patterns import any_of
from qcuegraph.selection.question import STOP_WORDS, Question

NEAR = 88  # ratio out of 100 at which a long answer is the page's text, OCR slips aside
MIN_NEAR_LETTERS = 8
MAX_ANSWER_WORDS = 80
CLEAR_LEAD = 2.0  # how much likelier one place must be than the next, when the answer stands in several
_CANNOT = r"(?:can ?not|can't|could ?n[o']t|unable to|do(?:es)? ?n[o']t) (?:be )?"
_REFUSAL = any_of(rf"""
    {_CANNOT}(?:find|found|see|read|determine|tell|answer|locate|identify|know)\w*
    {_CANNOT}(?:contain|show|provide|mention|include|specify)
    not (?:\w+ )?(?:visible|found|shown|present|provided|specified|mentioned|available|legible|stated|given|enough)
    not in the (?:image|document)|no (?:\w+ )?(?:information|answer|mention)
    ^\W*(?:unanswerable|unknown|unclear|none|n/a)?\W*$
    nicht (?:zu )?(?:finden|sichtbar|erkenn\w+)|ne (?:peux|trouve) pas|no (?:puedo|se encuentra)
    无法|找不到|見つかりません
""")
_MONTHS = frozenset(words("january february march april may june july august september october november december"))


@dataclass(frozen=True)
class Shown:
    number: int
    page: Page
    nodes: Collection[int]
    scores: Sequence[float]


def is_refusal(answer: str) -> bool:
    return bool(_REFUSAL.search(fold(answer[:500]).replace("’", "'")))


def is_supported(answer: str, question: Question, shown: Sequence[Shown]) -> bool:
    """Every number of the answer was shown, and most of its other words. Looser than a citation."""
    seen = [word for view in shown for node in view.nodes for word in _words_of(view.page, node)]
    numbers, glued = {_as_number(word) for word in seen}, "".join(seen)
    said = [word for word in _claim(answer, question) if word not in STOP_WORDS and word not in _MONTHS]
    if any(word[0].isdigit() and _as_number(word) not in numbers for word in said):
        return False
    named = [word for word in said if not word[0].isdigit()]
    known = sum(
        word in glued or bool(process.extractOne(word, seen, scorer=fuzz.ratio, score_cutoff=70)) for word in named
    )
    return 2 * known >= len(named)


def cite(answer: str, question: Question, shown: Sequence[Shown]) -> tuple[Shown, list[int]] | None:
    """The one place where the answer stands, or None where there is none or no telling which."""
    whole = words(answer)[:MAX_ANSWER_WORDS]
    if whole in (["yes"], ["no"]) or is_refusal(answer):
        return None
    for sought in whole, _claim(answer, question):
        places = [(view, nodes) for view in shown for node in view.nodes if (nodes := _match(sought, view, node))]
        if places:
            scores = [max(view.scores[node] for node in nodes) for view, nodes in places]
            best, second = [*sorted(scores, reverse=True), -1.0][:2]
            # A name that stands twice is the same fact. A number that does may be another one.
            distinctive = len("".join(sought)) >= MIN_NEAR_LETTERS
            return places[scores.index(best)] if distinctive or best > CLEAR_LEAD * second else None
    return None


def _claim(answer: str, question: Question) -> list[str]:
    """The answer without the sentence around it: "The total is 12.50" claims "12.50"."""
    said = words(answer)[:MAX_ANSWER_WORDS]
    own = [at for at, word in enumerate(said) if word not in STOP_WORDS and word not in question.words]
    return said[own[0] : own[-1] + 1] if own else said


def _words_of(page: Page, node: int) -> list[str]:
    return words(page.texts[node])


def _as_number(word: str) -> str:
    return (word.rstrip("0").rstrip(".") if "." in word else word).lstrip("0")


def _match(sought: list[str], view: Shown, first: int) -> list[int]:
    """The lines that hold `sought` from a word of `first` on, following the paragraph."""
    target = "".join(sought)
    run = [(word, first) for word in _words_of(view.page, first)]
    starts, node = len(run), view.page.neighbour(first, Edge.NEXT)
    while node is not None and node in view.nodes and len(run) < starts + len(sought) + 2:
        run += [(word, node) for word in _words_of(view.page, node)]
        node = view.page.neighbour(node, Edge.NEXT)
    numbers = [word for word in sought if word[0].isdigit()]
    for start in range(starts if target else 0):
        for count, text in enumerate(accumulate(word for word, _ in run[start : start + len(sought) + 2]), 1):
            near = len(target) >= MIN_NEAR_LETTERS and text[:1] == target[0] and abs(len(text) - len(target)) <= 1
            if text == target or (near and fuzz.ratio(text, target) >= NEAR):
                span = run[start : start + count]
                if [word for word, _ in span if word[0].isdigit()] == numbers:
                    return list(dict.fromkeys(node for _, node in span))
    return []
