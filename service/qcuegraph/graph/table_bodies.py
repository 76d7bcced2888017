"""Finds the bodies of tables: runs of rows whose cells line up. `tables` then works out what they mean."""

from collections.abc import Callable
from dataclasses import dataclass, field

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.layout import Span
from qcuegraph.graph.lines import Line, PageLines, overlap, span_of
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
    values: list[Span]  # of its columns of values, so far
    lines_before: list[list[Line]] = field(default_factory=lambda: [[]])
    lines_after: list[Line] = field(default_factory=list)  # its last row

    @property
    def span(self) -> Span:
        return span_of([*self.rows[0], *self.rows[-1]])

    @property
    def values_left(self) -> int:
        return min(left for left, _ in self.values)

    @property
    def bottom(self) -> int:
        return max(line.bottom for line in self.lines_after or self.rows[-1])

    def lines_up_with(self, values: list[Line]) -> bool:
        in_line = [any(overlap(value.span, column) > 0 for column in self.values) for value in values]
        return 2 * sum(in_line) >= min(len(values), len(self.values))

    def add(self, row: Level, values: list[Line]) -> None:
        self.rows.append(row)
        self.lines_before.append(self.lines_after)
        self.lines_after = []
        self.values += [value.span for value in values if all(overlap(value.span, old) <= 0 for old in self.values)]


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
    open_bodies: list[Body] = []
    for level in levels:
        span, values = span_of(level), values_of(level)
        reach = level[-1].top - MAX_ROW_GAP * lines.text_height
        open_bodies = [body for body in open_bodies[-MAX_OPEN_BODIES:] if body.bottom > reach]
        over = [body for body in open_bodies if overlap(body.span, span) > 0]
        if not values:
            closed = [body for body in over if not _may_stand_between_rows(lines, level, body)]
            for body in over:
                if all(body is not other for other in closed):
                    body.lines_after += level
        elif joined := next((body for body in reversed(over) if body.lines_up_with(values)), None):
            joined.add(level, values)
            closed = []
        elif len(values) == 1 and level[level.index(values[0]) - 1].has(Kind.KEY):  # a field starts no table
            closed = over
        else:
            bodies.append(Body([level], [value.span for value in values]))
            open_bodies.append(bodies[-1])
            closed = over
        open_bodies = [body for body in open_bodies if all(body is not other for other in closed)]
    return bodies


def _may_stand_between_rows(lines: PageLines, level: Level, body: Body) -> bool:
    """A label may, and so may a lone line among the values. A new set of headers ends the body, and so does prose."""
    if len(body.lines_after) >= MAX_LINES_BETWEEN_ROWS:
        return False
    values_right = max(right for _, right in body.values)
    last_column_left = max(left for left, _ in body.values)
    among_values = [line for line in level if line.right > body.values_left and line.left < values_right]
    if level[0] in lines.prose:
        return level[0].right < last_column_left
    return not among_values or (len(among_values) == 1 and len(level) < MIN_WORDED_CELLS)
