"""Makes tables of a page's runs of rows: their columns, the cells that wrap, their sections, units and notes."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.layout import Span
from qcuegraph.graph.lines import Line, PageLines, levels, nodes_of, overlap, span_of
from qcuegraph.graph.structure import Row, Table
from qcuegraph.graph.table_bodies import Body, bodies_of_words, bodies_with_figures
from qcuegraph.graph.table_heads import Top, caption_under, find_top, headers_by_column, nearest_column

MAX_COLUMNS = 64
MIN_HEADED_SHARE = 0.6  # of its columns of values, for a table to count as having headers
MIN_WORDED_SHARE = 0.7
MIN_HEADERS_OF_ONE_ROW = 3
MAX_OTHER_LINES_PER_ROW = 3
MIN_ROWS_WITHOUT_HEADERS = 3  # with two columns of figures or more
MIN_ROWS_OF_ONE_FIGURE = 8  # a shorter list of labels with a figure each, and no header, is keys and values
MIN_ROWS_OF_WORDS = 3  # the row of headers included

# In text heights.
MAX_STAGGER = 0.6  # between the middles of a row and of a line of one of its cells, where that is centred on it
MIN_INDENT = 0.4
MAX_NOTES_GAP = 3.0

_WORDED_FIGURE = re.compile(r"[^\W\d]|\d ?[-–+]")
_OPEN_ENDS = (",", "-", "&", "(", "/", " and", " of")


@dataclass
class _Label:
    """A label that the rows after it stand under."""

    lines: list[Line]
    is_of_row: bool = False  # it has figures of its own, and heads only the rows that are indented under it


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
    top = find_top(lines, body.rows[0], columns, body.values_left, taken)
    if _opens_with_headers(body):
        top.head += [*levels(top.labels), body.rows[0]]
        top.labels = body.lines_before[1]
        body = Body(body.rows[1:], body.values, [[], *body.lines_before[2:]], body.lines_after)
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
    """Headers may be figures, such as "50 mg" or "18-24". They are told by their letters or dashes, which the rest lack."""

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
    return Body(body.rows[:end], body.values, body.lines_before[:end], body.lines_before[end])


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
    if 2 * sum(len(row) == len(columns) for row in rows) <= len(rows) or any(map(taken.intersection, rows)):
        return None
    if not lines.amounts.isdisjoint(rows[0]):  # headers are words
        return None
    top = find_top(lines, rows[0], columns, body.values_left, taken)
    top = Top([*top.caption, *top.labels], [*top.head, rows[0], *levels(lines_before[1])])
    rest = Body(rows[1:], body.values, [[], *lines_before[2:]], wrapped + body.lines_after)
    return _table(lines, rest, columns, top, taken)


def _is_keys_and_values(body: Body) -> bool:
    keyed = [row for row in body.rows if any(line.has(Kind.KEY) or line.has(Kind.KEY_AND_VALUE) for line in row)]
    return 3 * len(keyed) > 2 * len(body.rows)


def _columns_of(rows: list[list[Line]]) -> list[Span]:
    """Rows with the usual number of cells come first, so that two cells which OCR ran together join no columns."""
    rows = [[line for line in row if any(map(str.isalnum, line.text))] for row in rows]  # without lone signs
    counts = Counter(map(len, rows))
    columns: list[Span] = []
    for row in sorted(rows, key=lambda row: -counts[len(row)] * len(row) ** 2):
        for line in row:
            touched = [number for number, column in enumerate(columns) if overlap(line.span, column) > 0]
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
    rows = _rows_of(lines, body, columns, top.labels, taken)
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


def _rows_of(
    lines: PageLines, body: Body, columns: list[Span], first_labels: list[Line], taken: set[Line]
) -> list[Row]:
    """Gives each line between two rows to the one above, to the one below, or to a new section."""
    members = [list(row) for row in body.rows]
    names_come_first = bool(first_labels)
    new_sections: list[list[Line]] = []
    for number, between in enumerate([first_labels, *body.lines_before[1:], body.lines_after]):
        between = [line for line in between if line not in taken]
        while (
            between
            and number < len(members)
            and _leads_into(lines, between[-1], members[number], columns, names_come_first)
        ):
            members[number].insert(0, between.pop())
        while between and number and _trails(lines, between[0], members[number - 1], columns):
            members[number - 1].append(between.pop(0))
        new_sections.append(between)

    rows = []
    labels: list[_Label] = []
    for row_lines, section in zip(members, new_sections, strict=False):
        cells: list[list[Line]] = [[] for _ in columns]
        for line in sorted(row_lines, key=lambda line: line.node):
            cells[_column_of(line, columns)].append(line)
        is_total = any(line.has(Kind.KEY_TOTAL) for line in row_lines)
        is_named = any(line not in lines.amounts for line in row_lines if len(line.text) > 1)
        labels = _labels_over(labels, section, cells[0], lines.text_height)
        if is_total or not is_named:  # it may be indented, or have no label, and is still no part of the row above
            labels = [label for label in labels if not label.is_of_row]
        rows.append(Row(list(map(nodes_of, cells)), [line.node for label in labels for line in label.lines]))
        if cells[0]:
            labels.append(_Label(cells[0], is_of_row=True))
    return _with_repeats_told_apart(lines, rows)


def _with_repeats_told_apart(lines: PageLines, rows: list[Row]) -> list[Row]:
    """Where rows have the same label and the same section, each stands under the last row before it that is unique."""
    names = [" ".join(lines.all[node].text for node in row.section + row.cells[0]) for row in rows]
    counts = Counter(names)
    last_unique: list[int] = []
    told_apart = []
    for row, name in zip(rows, names, strict=True):
        is_repeated = counts[name] > 1 and any(map(str.isalpha, name)) and bool(row.cells[0])
        told_apart.append(Row(row.cells, row.section + last_unique) if is_repeated else row)
        if counts[name] == 1:
            last_unique = row.cells[0]
    return told_apart


def _column_of(line: Line, columns: list[Span]) -> int:
    """A currency sign that stands apart goes with the figure after it."""
    if line.text in "$€£¥":
        return next((number for number, (_, right) in enumerate(columns) if right > line.right), len(columns) - 1)
    return nearest_column(line, columns)


def _labels_over(earlier: list[_Label], section: list[Line], label: list[Line], text_height: float) -> list[_Label]:
    """The labels that a row stands under, from those of the row before, any new section, and its own label."""
    indent = MIN_INDENT * text_height
    if section:
        outer = [each for each in earlier if not each.is_of_row and _outranks(each.lines[0], section[0], indent)]
        if len(section) > 1 and _outranks(section[0], section[1], indent):
            return [*outer, _Label(section[:1]), _Label(section[1:])]
        return [*outer, _Label(section)]
    if not label:  # the label above reaches down over this row
        return earlier
    return [each for each in earlier if not each.is_of_row or _is_indented(label[0], each.lines[0], indent)]


def _is_indented(label: Line, under: Line, indent: float) -> bool:
    """A shorter label in a centred column is not."""
    return label.left > under.left + indent and abs(label.centre - under.centre) > indent


def _outranks(label: Line, other: Line, indent: float) -> bool:
    """A label heads one that is indented further, and one in capitals heads one that is not."""
    return label.left < other.left - indent or (label.text.isupper() and not other.text.isupper())


def _leads_into(lines: PageLines, line: Line, row: list[Line], columns: list[Span], names_come_first: bool) -> bool:
    """Whether a line above a row is the start of one of its cells.

    A till receipt gives an item's name a line of its own, above its figures throughout, or under them throughout.
    """
    if row[-1].middle - line.middle < MAX_STAGGER * lines.text_height:
        return True
    under = [cell for cell in row if overlap(cell.span, line.span) > 0 and cell not in lines.amounts]
    if not lines.is_wrapped(line, (under or row)[0]) or line.has(Kind.KEY):
        return False
    if not under:
        return nearest_column(line, columns) == 0 and (names_come_first or nearest_column(row[0], columns) > 0)
    return under[0].text[:1].islower() or line.text.endswith(_OPEN_ENDS)


def _trails(lines: PageLines, line: Line, row: list[Line], columns: list[Span]) -> bool:
    """Whether a line under a row is the rest of one of its cells."""
    if line.middle - max(cell.middle for cell in row) < MAX_STAGGER * lines.text_height:
        return True
    over = [cell for cell in row if overlap(cell.span, line.span) > 0]
    if not lines.is_wrapped((over or row)[-1], line) or line.has(Kind.KEY) or line.has(Kind.NOTE):
        return False
    is_indented = bool(over) and line.left > over[0].left + MIN_INDENT * lines.text_height
    is_name_of_code = len(row) > 1 and row[0] in lines.amounts and row[0] in over
    return is_name_of_code or nearest_column(line, columns) > 0 or not line.text[:1].isupper() or is_indented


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
