"""Finds the bodies of tables: runs of rows whose cells line up. `tables` then works out what they mean."""

from bisect import bisect_left, insort
from collections.abc import Callable
from dataclasses import dataclass, field

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.layout import Span, merged
from qcuegraph.graph.lines import Line, PageLines, overlap, reaching_into, span_of
from qcuegraph.graph.relations import Relation

MAX_ROW_GAP = 3.5  # text heights of blank space within a body
MAX_LINES_BETWEEN_ROWS = 8  # section labels, and the rest of cells that wrap
MIN_WORDED_CELLS = 3  # in a row without figures, unless rules part its cells
MAX_OPEN_BODIES = 16  # side by side. It bounds the work on a page of scattered numbers

Level = list[Line]  # lines side by side, from left to right
ValuesOf = Callable[[Level], list[Line]]  # a level's cells other than its label. None of them, where it is no row


@dataclass
class Body:
    """Rows from the top down. Each is one level, and has the lines that stand between it and the row before."""

    rows: list[Level]
    values_left: int  # where its columns of values start
    lines_before: list[list[Line]] = field(default_factory=lambda: [[]])
    lines_after: list[Line] = field(default_factory=list)  # its last row


class _ValueColumns:
    """Where a body's values stand across the page. A value that overlaps none of them starts another column."""

    def __init__(self, values: list[Line]) -> None:
        self._covered: list[Span] = []  # from left to right, without overlaps
        self._count = self.last_left = 0
        self.add(values)

    @property
    def span(self) -> Span:
        return self._covered[0][0], self._covered[-1][1]

    def line_up_with(self, values: list[Line]) -> bool:
        return 2 * sum(map(self._overlap, values)) >= min(len(values), self._count)

    def add(self, values: list[Line]) -> None:
        new = [value.span for value in values if not self._overlap(value)]
        self._count += len(new)
        self.last_left = max([self.last_left, *(left for left, _ in new)])
        for span in merged(new):
            insort(self._covered, span)

    def _overlap(self, value: Line) -> bool:
        starting_before_its_end = bisect_left(self._covered, (value.right,))
        return starting_before_its_end > 0 and self._covered[starting_before_its_end - 1][1] > value.left


class _OpenBody:
    """A body to which rows may still be added."""

    def __init__(self, first_row: Level, values: list[Line]) -> None:
        self.columns = _ValueColumns(values)
        self.body = Body([first_row], self.columns.span[0])
        self.span = self._first_span = span_of(first_row)  # of its first row and its last
        self.bottom = _bottom_of(first_row)  # of the lines after its last row, or else of that row

    def add_row(self, row: Level, values: list[Line]) -> None:
        body, (left, right) = self.body, span_of(row)
        self.columns.add(values)
        body.rows.append(row)
        body.lines_before.append(body.lines_after)
        body.lines_after, body.values_left = [], self.columns.span[0]
        self.span = min(left, self._first_span[0]), max(right, self._first_span[1])
        self.bottom = _bottom_of(row)

    def add_between_rows(self, level: Level) -> None:
        self.body.lines_after += level
        self.bottom = _bottom_of(self.body.lines_after)


def _bottom_of(lines: list[Line]) -> int:
    return max(line.bottom for line in lines)


def bodies_with_figures(lines: PageLines) -> list[Body]:
    """Runs of rows that each hold an amount."""

    def values_of(level: Level) -> list[Line]:
        return [line for line in level[1:] if line in lines.amounts]

    return _find_bodies(lines, _levels_of(lines, set()), values_of)


def bodies_of_words(lines: PageLines, taken: set[Line]) -> list[Body]:
    """Runs of rows without amounts, among the lines that no table has taken."""

    def values_of(level: Level) -> list[Line]:
        is_row = len(level) >= MIN_WORDED_CELLS or (len(level) > 1 and lines.is_ruled_beside(*level[:2]))
        return level[1:] if is_row else []

    return _find_bodies(lines, _levels_of(lines, taken), values_of)


def _levels_of(lines: PageLines, taken: set[Line]) -> list[Level]:
    """From the top down. A line of prose is a level of its own, so that the text beside a table stays out of it."""
    found, seen = [], set(taken)
    for first in sorted(lines.all, key=lambda line: line.left):
        if first in seen:
            continue
        level = [first]
        while (beside := _next_cell(lines, level[-1])) and beside not in seen:
            level.append(beside)
        seen.update(level)
        found.append(level)
    return sorted(found, key=lambda level: level[-1].middle)


def _next_cell(lines: PageLines, line: Line) -> Line | None:
    beside = lines.neighbour(line, Relation.RIGHT)
    if beside is None or line in lines.prose or beside in lines.prose:
        return None
    return beside if lines.neighbour(beside, Relation.LEFT) is line else None


def _find_bodies(lines: PageLines, levels: list[Level], values_of: ValuesOf) -> list[Body]:
    """Goes down the page. Each level adds to the open bodies that it stands under, or closes them."""
    bodies: list[Body] = []
    open_bodies: list[_OpenBody] = []
    for level in levels:
        span, values = span_of(level), values_of(level)
        reach = level[-1].top - MAX_ROW_GAP * lines.text_height
        open_bodies = [body for body in open_bodies[-MAX_OPEN_BODIES:] if body.bottom > reach]
        over = [body for body in open_bodies if overlap(body.span, span) > 0]
        if not values:
            closed = [body for body in over if not _may_stand_between_rows(lines, level, body)]
            for body in over:
                if body not in closed:
                    body.add_between_rows(level)
        elif joined := next((body for body in reversed(over) if body.columns.line_up_with(values)), None):
            joined.add_row(level, values)
            closed = []
        elif len(values) == 1 and level[level.index(values[0]) - 1].has(Kind.KEY):  # a field starts no table
            closed = over
        else:
            open_bodies.append(_OpenBody(level, values))
            bodies.append(open_bodies[-1].body)
            closed = over
        open_bodies = [body for body in open_bodies if body not in closed]
    return bodies


def _may_stand_between_rows(lines: PageLines, level: Level, over: _OpenBody) -> bool:
    """A label may, and so may a lone line among the values. A new set of headers ends the body, and so does prose."""
    if len(over.body.lines_after) >= MAX_LINES_BETWEEN_ROWS:
        return False
    if level[0] in lines.prose:
        return level[0].right < over.columns.last_left
    among_values = list(reaching_into(over.columns.span, level))
    return not among_values or (len(among_values) == 1 and len(level) < MIN_WORDED_CELLS)
