"""Finds what stands above a table's body: its headers, the columns that each covers, and its caption."""

from dataclasses import dataclass, field
from itertools import pairwise

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.layout import Span
from qcuegraph.graph.lines import Line, PageLines, levels, overlap
from qcuegraph.graph.relations import Relation

# In text heights.
MAX_GAP_UNDER_HEAD = 4.0
MAX_GAP_IN_HEAD = 1.6
MAX_CAPTION_GAP = 3.5
MAX_GAP_IN_CAPTION = 1.7
MAX_HEADER_HEIGHT = 1.8
ALIGNED = 0.6  # between two edges or centres that count as one

MAX_HEAD_LEVELS = 12
MAX_LABEL_PARTS = 2  # side by side, as a section's number and its name are
MAX_LABELS_UNDER_HEAD = 4
MAX_CAPTION_LEVELS = 5
MAX_CAPTION_PARTS = 2  # side by side, as "Table 3" and its title are


@dataclass
class Top:
    """What stands above a body, each part from the top down."""

    caption: list[Line] = field(default_factory=list)
    head: list[list[Line]] = field(default_factory=list)  # level by level
    labels: list[Line] = field(default_factory=list)  # under the head: the first section's, or the first row's own


def find_top(lines: PageLines, first_row: list[Line], columns: list[Span], values_left: int, taken: set[Line]) -> Top:
    """Goes up from the first row through labels, then headers, then a caption. It stops at another table.

    `values_left` is where the columns of labels end.
    """
    top, height = Top(), lines.text_height
    y, caption_levels = min(line.top for line in first_row), 0
    for level in levels(lines.above(y, (columns[0][0], columns[-1][1]))):
        gap = (y - max(line.bottom for line in level)) / height
        if not taken.isdisjoint(level) or gap > MAX_GAP_UNDER_HEAD:
            break
        max_caption_gap = MAX_GAP_IN_CAPTION if top.caption else MAX_CAPTION_GAP
        is_in_reach = not top.caption and (not top.head or gap < MAX_GAP_IN_HEAD) and len(top.head) < MAX_HEAD_LEVELS
        is_label = len(level) <= MAX_LABEL_PARTS and (level[-1].left < columns[0][1] or level[-1].right < values_left)
        may_be_headers = is_in_reach and (bool(top.head) or not is_label or level[0].has(Kind.UNIT))
        if may_be_headers and _is_of_headers(lines, level, columns, top):
            top.head.insert(0, level)
        elif gap < MAX_GAP_IN_HEAD and _spans_over_caption(level, columns, top):
            top.head[:0] = [level, top.caption]
            top.caption = []
        elif is_in_reach and not top.head and len(top.labels) < MAX_LABELS_UNDER_HEAD and is_label:
            top.labels[:0] = level
        elif gap < max_caption_gap and caption_levels < MAX_CAPTION_LEVELS and not _ends_caption(lines, level, top):
            top.caption[:0] = level
            caption_levels += 1
        else:
            break
        y = min(line.top for line in level)
    return top


def headers_by_column(lines: PageLines, head: list[list[Line]], columns: list[Span]) -> list[list[Line]]:
    """For each column, the lines of the head that stand over it, from the top down."""
    headers: list[list[Line]] = [[] for _ in columns]
    for level in reversed(head):
        names_below = [" ".join(line.text for line in own) for own in headers[1:] if own]
        has_repeats = len(set(names_below)) < len(names_below)
        for line, covered in zip(level, _columns_covered(lines, level, columns, has_repeats), strict=True):
            for column in covered:
                headers[column].insert(0, line)
    return headers


def nearest_column(line: Line, columns: list[Span]) -> int:
    return max(range(len(columns)), key=lambda column: overlap(line.span, columns[column]))


def _is_of_headers(lines: PageLines, level: list[Line], columns: list[Span], top: Top) -> bool:
    in_first_column = level[0].left < columns[0][1]
    if any(line.has(Kind.ADDRESS) or line.height > MAX_HEADER_HEIGHT * lines.text_height for line in level):
        return False
    if len(level) == 1 and in_first_column:
        # It is a title, unless it is the first column's header, at a height of its own among the others' lines.
        is_among_headers = bool(top.head) and level[0].bottom > top.head[0][0].middle
        return is_among_headers or (level[0].has(Kind.UNIT) and not top.head and level[0].right > columns[1][0])
    first_headers = [lower[0] for lower in top.head if lower[0].left < columns[0][1] and len(lower) > 1]
    if in_first_column and first_headers:  # a second header of the first column starts something else, unless it wraps
        return lines.is_wrapped(level[0], first_headers[0])
    return not any(line.has(Kind.KEY_AND_VALUE) and not line.has(Kind.UNIT) for line in level)


def _spans_over_caption(level: list[Line], columns: list[Span], top: Top) -> bool:
    """Whether what was taken for a caption is the first column's header, since further headers stand above it."""
    if not top.head or not 0 < len(top.caption) <= MAX_CAPTION_PARTS or len(top.head) >= MAX_HEAD_LEVELS:
        return False
    is_on_head = top.head[0][0].top - top.caption[-1].bottom < top.caption[-1].height
    return is_on_head and level[-1].left > columns[0][1] and all(line.right < columns[1][0] for line in top.caption)


def caption_under(lines: PageLines, bottom: int, span: Span) -> list[Line]:
    """A caption such as "Table 2: ..." right under a table, as papers have them."""
    line = next(lines.below(bottom, span), None)
    if line is None or not line.has(Kind.CAPTION) or line.top - bottom > MAX_CAPTION_GAP * lines.text_height:
        return []
    caption = [line]
    while len(caption) < MAX_CAPTION_LEVELS and (following := lines.neighbour(caption[-1], Relation.NEXT)):
        caption.append(following)
    return caption


def _ends_caption(lines: PageLines, level: list[Line], top: Top) -> bool:
    """Of a paragraph that leads into the table, only the last sentence is in it. No field, address or figure is."""
    line = level[0]
    if line in lines.prose:
        is_one_paragraph_with_unit = bool(top.caption) and top.caption[0] in lines.prose and line.has(Kind.UNIT)
        return bool(top.caption) and line.text.endswith(".") and not is_one_paragraph_with_unit
    is_field = line.kinds & bits(Kind.KEY_AND_VALUE, Kind.ADDRESS) and not line.kinds & bits(Kind.CAPTION, Kind.UNIT)
    return (
        len(level) > (MAX_CAPTION_PARTS if line.has(Kind.CAPTION) or not top.caption else 1)
        or bool(is_field)
        or any(each in lines.amounts for each in level)
    )


def _columns_covered(lines: PageLines, level: list[Line], columns: list[Span], has_repeats: bool) -> list[list[int]]:
    """For each header of one level, its columns. `has_repeats` is set where the headers under these do not all differ.

    A rule under a header shows how far it reaches. Without one, a header that stands between columns or over repeated
    names shares the columns out with the others of its level.
    """
    slack = ALIGNED * lines.text_height
    own = [nearest_column(line, columns) for line in level]
    over_values = [line for line, column in zip(level, own, strict=True) if column or line.left > columns[0][1]]
    is_spanning = len(over_values) < len(columns) - 1 and (
        has_repeats or any(not _is_aligned(line, columns, slack) for line in over_values)
    )
    shared_out = _share_out(over_values, columns, slack) if is_spanning and over_values else {}
    return [
        _columns_over_rule(lines, line, level, columns) or shared_out.get(line) or [column]
        for line, column in zip(level, own, strict=True)
    ]


def _is_aligned(line: Line, columns: list[Span], slack: float) -> bool:
    left, right = columns[nearest_column(line, columns)]
    is_over_one = sum(overlap(line.span, column) > 0 for column in columns) == 1
    offsets = line.left - left, line.right - right, line.centre - (left + right) / 2
    return is_over_one and min(map(abs, offsets)) < slack


def _columns_over_rule(lines: PageLines, line: Line, level: list[Line], columns: list[Span]) -> list[int]:
    """The columns that a rule under this header alone runs across."""
    for left, right in lines.level_rules(line.middle, line.bottom + lines.text_height, line.centre):
        if left > columns[0][1] and sum(left <= other.centre <= right for other in level) == 1:
            return [number for number, column in enumerate(columns) if left <= sum(column) / 2 <= right]
    return []


def _share_out(headers: list[Line], columns: list[Span], slack: float) -> dict[Line, list[int]]:
    """Headers that start where their first column does reach to the next header. Others are centred on theirs."""
    starts = [nearest_column(header, columns) for header in headers]
    offsets = [header.left - columns[start][0] for header, start in zip(headers, starts, strict=True)]
    if max(map(abs, offsets)) < slack and starts[0] == 1:
        ranges = pairwise([*starts, len(columns)])
        return {header: list(range(start, end)) for header, (start, end) in zip(headers, ranges, strict=True)}
    shared: dict[Line, list[int]] = {header: [] for header in headers}
    for number, (left, right) in enumerate(columns[1:], 1):
        shared[min(headers, key=lambda header: abs(header.centre - (left + right) / 2))].append(number)
    return shared
