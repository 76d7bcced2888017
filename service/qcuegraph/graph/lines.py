"""A page's lines and rules in the form in which its tables and blocks are sought. All of it is on the upright page."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from qcuegraph.graph.boxes import Box, Floats, Ints, as_boxes
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.layout import Span
from qcuegraph.graph.nearby import Nearby, batches
from qcuegraph.graph.relations import Relation, Relations

LEVEL_TOLERANCE = 0.5  # text heights between the middles of two lines that are level
MAX_WRAP_GAP = 0.3  # text heights between two lines of one cell
MIN_AMOUNT_DIGIT_SHARE = 0.5  # of the letters and digits in an amount, as in "12.50 EUR"
MAX_AMOUNT_CHARACTERS = 24
MIN_PROSE_WORDS = 7  # in a line of running text that stands alone,
MIN_COLUMN_WORDS = 5  # and in the mean, in a column of it
MIN_COLUMN_LINES = 3
CHARACTERS_PER_WORD = 8  # for scripts without spaces, and lines whose spaces OCR lost
MAX_LINES_IN_BOX = 6  # of a form
MAX_LABEL_INSET = 1.5  # text heights from the side of its box
MAX_LINES_SEARCHED = 400  # above or below a place. It bounds the work on a page of thousands

_NO_AMOUNT = frozenset(["-", "–", "—", "--", "..", "...", "n/a", "na", "n.a.", "nm", "nil"])


@dataclass(eq=False, slots=True)
class Line:
    """A node with its text and its place."""

    node: int
    text: str
    kinds: int
    left: int
    top: int
    right: int
    bottom: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        """Down the page."""
        return (self.top + self.bottom) / 2

    @property
    def centre(self) -> float:
        """Across the page."""
        return (self.left + self.right) / 2

    @property
    def span(self) -> Span:
        return self.left, self.right

    @property
    def word_count(self) -> int:
        return max(self.text.count(" ") + 1, len(self.text.encode()) // CHARACTERS_PER_WORD)

    def has(self, kind: Kind) -> bool:
        return bool(self.kinds >> kind & 1)

    def is_level_with(self, other: "Line") -> bool:
        return abs(self.middle - other.middle) < LEVEL_TOLERANCE * min(self.height, other.height)


class PageLines:
    """The lines by node id, with ways to find the lines and rules around one."""

    def __init__(self, texts: Sequence[str], kinds: Ints, boxes: Ints, relations: Relations, rules: Ints) -> None:
        facts = enumerate(zip(texts, kinds.tolist(), boxes.tolist(), strict=True))
        self.all = [Line(node, text, line_kinds, *box) for node, (text, line_kinds, box) in facts]
        self.relations = relations
        self.text_height: float = median(line.height for line in self.all) if self.all else 0
        self.top_down = sorted(self.all, key=lambda line: line.middle)
        self._middles = [line.middle for line in self.top_down]
        is_level = rules[:, 2] - rules[:, 0] >= rules[:, 3] - rules[:, 1]
        self._level_rules = sorted(as_boxes(rules[is_level]), key=_middle_of)
        self._upright_rules = rules[~is_level]
        self._form_boxes = _form_boxes(boxes, rules[is_level], rules[~is_level])

    def neighbour(self, line: Line, relation: Relation) -> Line | None:
        node = self.relations.nearest(line.node, relation)
        return None if node is None else self.all[node]

    def above(self, y: float, span: Span) -> Iterator[Line]:
        """The lines whose middles are above `y` and that reach into the span, nearest first."""
        end = bisect_left(self._middles, y)
        nearest_first = reversed(self.top_down[max(0, end - MAX_LINES_SEARCHED) : end])
        return reaching_into(span, nearest_first)

    def below(self, y: float, span: Span) -> Iterator[Line]:
        """The same, downwards."""
        start = bisect_right(self._middles, y)
        return reaching_into(span, self.top_down[start : start + MAX_LINES_SEARCHED])

    def level_rules(self, top: float, bottom: float, x: float) -> list[Span]:
        """How far each rule runs that crosses `x` between these two heights."""
        start, end = (bisect_left(self._level_rules, y, key=_middle_of) for y in (top, bottom))
        return [(left, right) for left, _, right, _ in self._level_rules[start:end] if left <= x <= right]

    def is_ruled_between(self, upper: Line, lower: Line) -> bool:
        """A rule that is no longer than the upper line only underlines it."""
        rules = self.level_rules(upper.middle, lower.middle, lower.centre)
        return any(right - left > upper.right - upper.left + upper.height for left, right in rules)

    def is_wrapped(self, upper: Line, lower: Line) -> bool:
        """Whether two lines are as close as those of one cell."""
        return lower.top - upper.bottom < MAX_WRAP_GAP * self.text_height and not self.is_ruled_between(upper, lower)

    def is_ruled_beside(self, first: Line, second: Line) -> bool:
        """Whether an upright rule parts two lines of a row."""
        if not len(self._upright_rules):
            return False
        left, top, right, bottom = self._upright_rules.T
        is_between = (first.centre < left) & (right < second.centre)
        return bool((is_between & (top < second.middle) & (second.middle < bottom)).any())

    @cached_property
    def amounts(self) -> set[Line]:
        """The lines that are a figure, or a dash in place of one. A date or a year may be a header, and is none."""
        return set(filter(_is_amount, self.all)) - {lower for _, lower in self.boxed_fields}

    @cached_property
    def boxed_fields(self) -> list[tuple[Line, Line]]:
        """Each label in the top left corner of a form's box, paired with each line that is filled in under it."""
        pairs = []
        for (left, _, _, _), nodes in self._form_boxes.items():
            label, *rest = sorted((self.all[node] for node in nodes), key=lambda line: line.middle)
            filled_in = [line for line in rest if not line.is_level_with(label)]
            is_label = not _is_amount(label) and label.left - left < MAX_LABEL_INSET * self.text_height
            if is_label and len(nodes) <= MAX_LINES_IN_BOX:
                pairs += [(label, line) for line in filled_in]
        return pairs

    @cached_property
    def prose(self) -> set[Line]:
        """The lines of running text. A long label with a figure beside it is not among them."""
        found = set()
        for first in self.all:
            if self.neighbour(first, Relation.PREVIOUS):
                continue
            run = [first]
            while following := self.neighbour(run[-1], Relation.NEXT):
                run.append(following)
            without_amount = [line for line in run if self.neighbour(line, Relation.RIGHT) not in self.amounts]
            is_column = len(run) >= MIN_COLUMN_LINES and (len(without_amount) == len(run) or _half_start_lower(run))
            if is_column and median(line.word_count for line in run) >= MIN_COLUMN_WORDS:
                found.update(run)
            else:
                found.update(line for line in without_amount if line.word_count >= MIN_PROSE_WORDS)
        return found


def overlap(a: Span, b: Span) -> int:
    """Negative where there is a gap."""
    return min(a[1], b[1]) - max(a[0], b[0])


def reaching_into(span: Span, lines: Iterable[Line]) -> Iterator[Line]:
    """The lines that overlap a span across the page. It is several times quicker than `overlap` for each."""
    left, right = span
    return (line for line in lines if line.left < right and line.right > left)


def span_of(lines: Sequence[Line]) -> Span:
    return min(line.left for line in lines), max(line.right for line in lines)


def nodes_of(lines: Iterable[Line]) -> list[int]:
    return [line.node for line in lines]


def levels(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Lines that come in order of height, grouped where they are level. Each group runs from left to right."""
    level: list[Line] = []
    for line in lines:
        if level and not line.is_level_with(level[0]):
            yield sorted(level, key=lambda each: each.left)
            level = []
        level.append(line)
    if level:
        yield sorted(level, key=lambda each: each.left)


def _form_boxes(lines: Ints, level_rules: Ints, upright_rules: Ints) -> dict[Box, list[int]]:
    """The nodes that have rules on all four sides, by the box that those rules make."""
    found: dict[Box, list[int]] = {}
    if not len(level_rules) or not len(upright_rules):
        return found
    sides_by_node = np.empty((len(lines), 4))
    for batch in batches(lines):
        x, y = ((lines[batch, :2] + lines[batch, 2:]) / 2).T
        over_or_under = level_rules[Nearby(lines[batch], level_rules).within(down=math.inf)]
        beside = upright_rules[Nearby(lines[batch], upright_rules).within(across=math.inf)]
        top, bottom = _nearest_rules(x, y, over_or_under)
        left, right = _nearest_rules(y, x, beside[:, [1, 0, 3, 2]])
        sides_by_node[batch] = np.column_stack([left, top, right, bottom])
    for node, sides in enumerate(sides_by_node.tolist()):
        if all(map(math.isfinite, sides)):
            found.setdefault(tuple(map(int, sides)), []).append(node)  # type: ignore[arg-type]
    return found


def _nearest_rules(x: Floats, y: Floats, level_rules: Ints) -> tuple[Floats, Floats]:
    """The heights of the nearest rules above and below each point. Infinite where there is none."""
    left, top, right, bottom = level_rules.T
    crosses, height = (left <= x[:, None]) & (x[:, None] <= right), (top + bottom) / 2
    above = np.where(crosses & (height < y[:, None]), height, -np.inf).max(axis=1, initial=-np.inf)
    below = np.where(crosses & (height > y[:, None]), height, np.inf).min(axis=1, initial=np.inf)
    return above, below


def _half_start_lower(lines: list[Line]) -> bool:
    """Whether at least half of the lines start in lower case, as those of running text do."""
    return 2 * sum(line.text[:1].islower() for line in lines) >= len(lines)


def _middle_of(rule: Box) -> float:
    return (rule[1] + rule[3]) / 2


def _is_amount(line: Line) -> bool:
    text = line.text
    if len(text) > MAX_AMOUNT_CHARACTERS or line.kinds & bits(Kind.DATE, Kind.YEAR, Kind.UNIT, Kind.PHONE):
        return False
    if line.has(Kind.NUMERIC) or text.lower() in _NO_AMOUNT:
        return True
    digits, letters = sum(map(str.isdigit, text)), sum(map(str.isalpha, text))
    return digits > MIN_AMOUNT_DIGIT_SHARE * (digits + letters) and not line.has(Kind.KEY_AND_VALUE)
