"""Makes rows of a table's body: which lines are the rest of a cell that wraps, and which are sections' labels."""

from collections import Counter
from dataclasses import dataclass

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.layout import Span
from qcuegraph.graph.lines import Line, PageLines, nodes_of, reaching_into
from qcuegraph.graph.structure import Row
from qcuegraph.graph.table_bodies import Body
from qcuegraph.graph.table_heads import nearest_column

# In text heights.
MAX_STAGGER = 0.6  # between the middles of a row and of a line of one of its cells, where that is centred on it
MIN_INDENT = 0.4

MAX_SECTION_LINES = 64  # that a row stands under. Each row lists its own, so of more only the innermost are kept

_OPEN_ENDS = (",", "-", "&", "(", "/", " and", " of")


@dataclass
class _Label:
    """A label that the rows after it stand under."""

    lines: list[Line]
    is_of_row: bool = False  # it has figures of its own, and heads only the rows that are indented under it


def rows_of(lines: PageLines, body: Body, columns: list[Span], first_labels: list[Line], taken: set[Line]) -> list[Row]:
    """`first_labels` stand between the head and the first row. `taken` are the lines of other tables."""
    members, new_sections = _share_out_lines_between(lines, body, columns, first_labels, taken)
    return _with_repeats_told_apart(lines, _rows_under_labels(lines, members, new_sections, columns))


def _share_out_lines_between(
    lines: PageLines, body: Body, columns: list[Span], first_labels: list[Line], taken: set[Line]
) -> tuple[list[list[Line]], list[list[Line]]]:
    """Each row's lines, and the lines of any section that starts just before it."""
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
    return members, new_sections


def _rows_under_labels(
    lines: PageLines, members: list[list[Line]], new_sections: list[list[Line]], columns: list[Span]
) -> list[Row]:
    rows = []
    labels: list[_Label] = []
    for row_lines, section in zip(members, new_sections, strict=False):
        cells: list[list[Line]] = [[] for _ in columns]
        for line in sorted(row_lines, key=lambda line: line.node):
            cells[_column_of(line, columns)].append(line)
        is_total = any(line.has(Kind.KEY_TOTAL) for line in row_lines)
        is_named = any(line not in lines.amounts for line in row_lines if len(line.text) > 1)
        labels = _labels_over(labels, section, cells[0], lines.text_height)[-MAX_SECTION_LINES:]
        if is_total or not is_named:  # it may be indented, or have no label, and is still no part of the row above
            labels = [label for label in labels if not label.is_of_row]
        over_row = [line.node for label in labels for line in label.lines[-MAX_SECTION_LINES:]]
        rows.append(Row(list(map(nodes_of, cells)), over_row[-MAX_SECTION_LINES:]))
        if cells[0]:
            labels.append(_Label(cells[0], is_of_row=True))
    return rows


def _with_repeats_told_apart(lines: PageLines, rows: list[Row]) -> list[Row]:
    """Where rows have the same label and the same section, each stands under the last row before it that is unique."""
    names = [" ".join(lines.all[node].text for node in row.section + row.cells[0]) for row in rows]
    counts = Counter(names)
    last_unique: list[int] = []
    told_apart = []
    for row, name in zip(rows, names, strict=True):
        is_repeated = counts[name] > 1 and any(map(str.isalpha, name)) and bool(row.cells[0])
        told_apart.append(Row(row.cells, (row.section + last_unique)[-MAX_SECTION_LINES:]) if is_repeated else row)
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
    under = [cell for cell in reaching_into(line.span, row) if cell not in lines.amounts]
    if not lines.is_wrapped(line, (under or row)[0]) or line.has(Kind.KEY):
        return False
    if not under:
        return nearest_column(line, columns) == 0 and (names_come_first or nearest_column(row[0], columns) > 0)
    return under[0].text[:1].islower() or line.text.endswith(_OPEN_ENDS)


def _trails(lines: PageLines, line: Line, row: list[Line], columns: list[Span]) -> bool:
    """Whether a line under a row is the rest of one of its cells."""
    if line.middle - max(cell.middle for cell in row) < MAX_STAGGER * lines.text_height:
        return True
    over = list(reaching_into(line.span, row))
    if not lines.is_wrapped((over or row)[-1], line) or line.has(Kind.KEY) or line.has(Kind.NOTE):
        return False
    is_indented = bool(over) and line.left > over[0].left + MIN_INDENT * lines.text_height
    is_name_of_code = len(row) > 1 and row[0] in lines.amounts and row[0] in over
    return is_name_of_code or nearest_column(line, columns) > 0 or not line.text[:1].isupper() or is_indented
