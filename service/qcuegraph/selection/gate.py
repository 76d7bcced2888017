"""The `auto` policy's gate. A cheap wrong answer is worse than a dear right one."""

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.page import Page
from qcuegraph.graph.relations import Edge
from qcuegraph.graph.text import words
from qcuegraph.selection.evidence import Evidence, Reason, unfit_for_lines
from qcuegraph.selection.question import STOP_WORDS, Question
from qcuegraph.selection.ranker import Ranking
from qcuegraph.selection.scope import scope_of

MIN_CONFIDENCE = 0.85
_AND = frozenset(["and", "und", "et"])
_ENGLISH = frozenset(["the", "of"])


def gate(page: Page, question: Question, ranking: Ranking, evidence: Evidence) -> Reason | None:
    """Why the reader must get the full page, if it must."""
    if unfit := unfit_for_lines(page):
        return unfit
    scope = scope_of(question)
    if scope == "global" or (scope == "count" and not _is_addressed_cell(page, ranking, evidence)):
        return "global_question"
    if _asks_for_two(page, question, evidence):
        return "global_question"
    if not ranking.features.anchored and not ranking.features.typed:
        return "no_anchor"
    if question.quoted and question.quoted <= STOP_WORDS:  # a key such as "To", which the ranker does not see
        return "low_confidence"
    if scope == "bare" and ranking.features.found < 1 and _ENGLISH.isdisjoint(question.words):
        return "unrecognised_question"
    return "low_confidence" if (evidence.confidence or 0) < MIN_CONFIDENCE else None


def _is_addressed_cell(page: Page, ranking: Ranking, evidence: Evidence) -> bool:
    """Whether the best line is a number whose column and row the question names, and every such row is shown."""
    best, masks = next(iter(evidence.roles)), ranking.features.spelled.tolist()
    edges = page.edges[:, best].tolist()
    column = 0
    for node in edges[Edge.LABEL : Edge.NEAR]:
        column |= masks[node]
    row = masks[edges[Edge.ROW_START]] & ~column
    if not (page.kinds[best] >> Kind.NUMERIC & 1 and column and row):
        return False
    named = (node for node, mask in enumerate(masks[:-1]) if mask & row == row)
    return all(node in evidence.roles or page.neighbour(node, Edge.RIGHT) is None for node in named)


def _asks_for_two(page: Page, question: Question, evidence: Evidence) -> bool:
    """ "The date and total" are two things. "Research and development" is one, since the page prints it so."""
    asked = question.words
    pairs = [{asked[at - 1], asked[at + 1]} for at in range(1, len(asked) - 1) if asked[at] in _AND]
    runs = ((node, page.neighbour(node, Edge.NEXT) or node) for node in evidence.roles if pairs)
    lines = [set(words(f"{page.texts[node]} {page.texts[after]}")) for node, after in runs]
    return any(not any(pair <= line for line in lines) for pair in pairs)
