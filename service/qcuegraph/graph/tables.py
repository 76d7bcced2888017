"""Makes tables of a page's runs of rows: tells them from forms, and finds their columns, units and notes."""

import re
from collections import Counter
from statistics import fmean, median

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.layout import Span
from qcuegraph.graph.lines import Line, PageLines, levels, nodes_of, span_of
from qcuegraph.graph.structure import Table
from qcuegraph.graph.table_bodies import Body, bodies_of_words, bodies_with_figures
from qcuegraph.graph.table_heads import Top, caption_under, find_top, headers_by_column, nearest_column
from qcuegraph.graph.table_rows import rows_of

MAX_COLUMNS = 64
MAX_LINES_IN_ROW = 1024  # or between two rows. With more it is no table, which bounds the work of sharing them out
MIN_HEADED_SHARE = 0.6  # of its columns of values, for a table to count as having headers
MIN_WORDED_SHARE = 0.7  # of the figures in a first row, for it to be headers
MIN_HEADERS_OF_ONE_ROW = 3
MAX_OTHER_LINES_PER_ROW = 3
MIN_ROWS_WITHOUT_HEADERS = 3  # with two columns of figures or more
MIN_ROWS_OF_ONE_FIGURE = 8  # a shorter list of labels with a figure each, and no header, is keys and values
MIN_ROWS_OF_WORDS = 3  # the row of headers included
MAX_NOTES_GAP = 3.0  # text heights

_WORDED_FIGURE = re.compile(r"[^\W\d]|\d ?[-–+]")


def find_tables(lines: PageLines) -> list[Table]:
    """From the top of the page down."""
    tables: list[Table] = []
    taken: set[Line] = set()

    def keep(table: Table | None) -> None:
        if table:
            tables.append(table)
            taken.update(lines.all[node] for node in table.nodes)

    for body in bodies_with_figures(lines):
        keep(_table_of_figures(lines, body, taken))
    for body in bodies_of_words(lines, taken):
        keep(_table_of_words(lines, body, taken))
    return sorted(tables, key=lambda table: lines.all[table.rows[0].nodes[0]].top)


def _table_of_figures(lines: PageLines, body: Body, taken: set[Line]) -> Table | None:
    body = _without_totals(body)
    columns = _columns_of(body.rows)
    if not 1 < len(columns) <= MAX_COLUMNS or any(map(taken.intersection, body.rows)) or _is_keys_and_values(body):
        return None
    if _any_is_too_long([*body.rows, *body.lines_before, body.lines_after]):
        return None
    top = find_top(lines, body.rows[0], columns, body.values_left, taken)
    if _opens_with_headers(body):
        top.head += [*levels(top.labels), body.rows[0]]
        top.labels = body.lines_before[1]
        body = Body(body.rows[1:], body.values_left, [[], *body.lines_before[2:]], body.lines_after)
    headed = sum(map(bool, headers_by_column(lines, top.head, columns)[1:]))
    header_count = len({nearest_column(line, columns) for level in top.head for line in level})
    if len(body.rows) == 1:
        is_table = headed == len(columns) - 1 and header_count >= MIN_HEADERS_OF_ONE_ROW
    elif headed >= MIN_HEADED_SHARE * (len(columns) - 1) and header_count > 1:
        is_table = sum(map(len, body.lines_before)) <= MAX_OTHER_LINES_PER_ROW * len(body.rows)
    else:
        figures = median(sum(line in lines.amounts for line in row) for row in body.rows)
        is_table = len(body.rows) >= (MIN_ROWS_WITHOUT_HEADERS if figures > 1 else MIN_ROWS_OF_ONE_FIGURE)
    return _table(lines, body, columns, top, taken) if is_table else None


def _opens_with_headers(body: Body) -> bool:
    """Headers may be figures, such as "50 mg" or "18-24". They have letters or dashes, which the rest lack."""

    def share_worded(row: list[Line]) -> float:
        return fmean(bool(_WORDED_FIGURE.search(line.text)) for line in row[1:])

    first, *rest = body.rows
    return (
        len(first) > 2
        and len(rest) > 1
        and share_worded(first) > MIN_WORDED_SHARE
        and not any(map(share_worded, rest[:2]))
    )


def _without_totals(body: Body) -> Body:
    """The totals under a bill's items are keys and values: two cells each, which start well right of the items."""
    first_row, end = body.rows[0], len(body.rows)
    while len(first_row) > 2 and len(row := body.rows[end - 1]) == 2 and row[0].left > first_row[0].right:
        if not any(map(str.isalpha, row[0].text)):
            break
        end -= 1
    if end == len(body.rows):
        return body
    return Body(body.rows[:end], body.values_left, body.lines_before[:end], body.lines_before[end])


def _table_of_words(lines: PageLines, body: Body, taken: set[Line]) -> Table | None:
    """Its first row is its head. Lines that follow each other closely are one row, as addresses side by side are."""
    rows, lines_before = [body.rows[0]], [list[Line]()]
    wrapped: list[Line] = []
    for upper, row, between in zip(body.rows, body.rows[1:], body.lines_before[1:], strict=False):
        if lines.is_wrapped((between or upper)[-1], row[-1]):
            wrapped += between + row
        else:
            rows.append(row)
            lines_before.append(wrapped + between)
            wrapped = []
    columns = _columns_of(rows)
    if len(rows) < MIN_ROWS_OF_WORDS or not 1 < len(columns) <= MAX_COLUMNS or _is_keys_and_values(body):
        return None
    are_most_rows_full = 2 * sum(len(row) == len(columns) for row in rows) > len(rows)
    if not are_most_rows_full or any(map(taken.intersection, rows)):
        return None
    if not lines.amounts.isdisjoint(rows[0]):  # headers are words
        return None
    if _any_is_too_long([*rows, *lines_before, wrapped + body.lines_after]):
        return None
    top = find_top(lines, rows[0], columns, body.values_left, taken)
    top = Top([*top.caption, *top.labels], [*top.head, rows[0], *levels(lines_before[1])])
    rest = Body(rows[1:], body.values_left, [[], *lines_before[2:]], wrapped + body.lines_after)
    return _table(lines, rest, columns, top, taken)


def _any_is_too_long(runs_of_lines: list[list[Line]]) -> bool:
    return max(map(len, runs_of_lines)) > MAX_LINES_IN_ROW


def _is_keys_and_values(body: Body) -> bool:
    """Whether over two thirds of its rows have a key, as a form's do."""
    keyed = [row for row in body.rows if any(line.has(Kind.KEY) or line.has(Kind.KEY_AND_VALUE) for line in row)]
    return 3 * len(keyed) > 2 * len(body.rows)


def _columns_of(rows: list[list[Line]]) -> list[Span]:
    """Rows with the usual number of cells come first, so that two cells which OCR ran together join no columns."""
    rows = [[line for line in row if any(map(str.isalnum, line.text))] for row in rows]  # without lone signs
    counts = Counter(map(len, rows))
    columns: list[Span] = []
    for row in sorted(rows, key=lambda row: -counts[len(row)] * len(row) ** 2):
        for line in row:
            touched = [
                number for number, (left, right) in enumerate(columns) if line.left < right and line.right > left
            ]
            if not touched:
                columns.append(line.span)
            elif len(touched) == 1:
                left, right = columns[touched[0]]
                columns[touched[0]] = min(left, line.left), max(right, line.right)
            if len(columns) > MAX_COLUMNS:
                return columns
    return sorted(columns)


def _table(lines: PageLines, body: Body, columns: list[Span], top: Top, taken: set[Line]) -> Table:
    head = [line for level in top.head for line in level]
    rows = rows_of(lines, body, columns, top.labels, taken)
    bottom, span = max(lines.all[node].bottom for node in rows[-1].nodes), (columns[0][0], columns[-1][1])
    notes = _notes_under(lines, bottom, span)
    caption = _caption_of(top, caption_under(lines, bottom, span), body.rows[0], bottom)
    unit = [line for line in [*caption, *head, *top.labels] if line.has(Kind.UNIT)]
    return Table(
        columns=columns,
        rows=rows,
        head=nodes_of(head),
        headers=list(map(nodes_of, headers_by_column(lines, top.head, columns))),
        caption=nodes_of(caption),
        unit=nodes_of(unit or _unit_elsewhere(lines, body)),
        notes=nodes_of(notes),
    )


def _caption_of(top: Top, under: list[Line], first_row: list[Line], bottom: int) -> list[Line]:
    """With a numbered caption both above and under it, a table has the nearer."""
    if under and any(line.has(Kind.CAPTION) for line in top.caption):
        gap_above = (top.head[0] if top.head else first_row)[0].top - top.caption[-1].bottom
        return under if under[0].top - bottom < gap_above and top.caption[-1].text.endswith(".") else top.caption
    return under or top.caption


def _unit_elsewhere(lines: PageLines, body: Body) -> list[Line]:
    """The nearest line above that gives a unit, as one under a page's title does for all its tables."""
    first_row = body.rows[0]
    above = lines.above(first_row[0].top, span_of(first_row))
    return [line for line in above if line.has(Kind.UNIT)][:1]


def _notes_under(lines: PageLines, bottom: int, span: Span) -> list[Line]:
    """The lines that start with a footnote's mark, and those that they run on into."""
    notes: list[Line] = []
    for line in lines.below(bottom, span):
        runs_on = bool(notes) and lines.is_wrapped(notes[-1], line)
        if line.top - bottom > MAX_NOTES_GAP * lines.text_height or not (runs_on or line.has(Kind.NOTE)):
            break
        notes.append(line)
        bottom = line.bottom
    return notes
