"""Groups the lines outside tables into blocks, and finds the heading that each stands under."""

import re
from collections.abc import Iterator

from qcuegraph.graph.kinds import Kind
from qcuegraph.graph.lines import Line, PageLines, nodes_of, span_of
from qcuegraph.graph.relations import Relation
from qcuegraph.graph.structure import Block, BlockKind
from qcuegraph.graph.text import TICK_BOXES
from qcuegraph.graph.ties import connected

# In text heights.
MAX_LINE_GAP = 0.8  # between two lines of a block
MAX_FIELD_GAP = 1.2  # between a key and the value under it, and between that value's lines
MAX_EXTRA_GAP = 0.3  # by which a gap within a paragraph may be wider than the one before or after it
MAX_OFFSET = 2.5  # between the left edges, right edges or centres of two lines of a block
MIN_SHORTFALL = 3  # of a paragraph's last line
MAX_OPTION_GAP = 1.5  # down the page
MAX_MARK_GAP = 3
MAX_HEADING_REACH = 30

MAX_HEIGHT_RATIO = 1.6  # between two lines of a block
MAX_KEY_WORDS = 8
MAX_HEADING_WORDS, MAX_HEADING_LINES = 10, 2
MAX_ADDRESS_LINES = 8

_LONE_MARK = re.compile(r"[•·*†‡▪-]+|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]")

Pair = tuple[Line, Line]


def find_blocks(lines: PageLines, in_tables: set[int], options: set[int]) -> list[Block]:
    """In reading order. `options` are the nodes that have a tick box."""
    free = [line for line in lines.all if line.node not in in_tables]
    keyed = list(_keys_with_values(lines, free))
    values = {value for _, value in keyed + lines.boxed_fields}
    pairs = [
        *keyed,
        *_marks_with_text(lines, free),
        *lines.boxed_fields,
        *_lines_that_run_on(lines, free, keyed),
        *_options_together(lines, options),
    ]
    links = [(first.node, second.node) for first, second in pairs if in_tables.isdisjoint((first.node, second.node))]
    block_ids = connected(len(lines.all), links)
    members: dict[int, list[Line]] = {}
    for line in free:
        members.setdefault(block_ids[line.node], []).append(line)

    kinds = {block_id: _kind_of(lines, group, values, options) for block_id, group in members.items()}
    headings = {line: group for block_id, group in members.items() if kinds[block_id] == "heading" for line in group}
    return [
        Block(kinds[block_id], nodes_of(group), nodes_of(_heading_over(lines, group, headings)))
        for block_id, group in members.items()
    ]


def _has_key(line: Line) -> bool:
    return line.has(Kind.KEY) or line.has(Kind.KEY_AND_VALUE)


def _keys_with_values(lines: PageLines, free: list[Line]) -> Iterator[Pair]:
    """A key ends in a colon, or is a few words with a figure or a date beside them."""
    for key in free:
        value = lines.neighbour(key, Relation.RIGHT)
        if value is None or lines.neighbour(value, Relation.LEFT) is not key or _has_key(value) or key in lines.prose:
            continue
        is_figure = value in lines.amounts or (value.has(Kind.DATE) and value not in lines.prose)
        is_label = key.word_count <= MAX_KEY_WORDS and key not in lines.amounts and not key.has(Kind.KEY_AND_VALUE)
        if key.has(Kind.KEY) or (is_figure and is_label and key.is_level_with(value)):
            yield key, value


def _marks_with_text(lines: PageLines, free: list[Line]) -> Iterator[Pair]:
    """A bullet, a clause's letter or a footnote's mark may stand apart from its text."""
    for mark in free:
        text = lines.neighbour(mark, Relation.RIGHT)
        if text and _LONE_MARK.fullmatch(mark.text) and text.left - mark.right < MAX_MARK_GAP * lines.text_height:
            yield mark, text


def _lines_that_run_on(lines: PageLines, free: list[Line], keyed: list[Pair]) -> Iterator[Pair]:
    starts_field = {line for pair in keyed for line in pair}
    marked = set(_marks_with_text(lines, free))
    in_field = {value for _, value in keyed}
    for upper in sorted(free, key=lambda line: line.top):
        lower = lines.neighbour(upper, Relation.BELOW)
        if lower and (left := lines.neighbour(lower, Relation.LEFT)) and (left, lower) in marked:
            continue
        if lower is None or lower in starts_field or lines.neighbour(lower, Relation.ABOVE) is not upper:
            continue
        is_field = upper in in_field or (upper.has(Kind.KEY) and upper not in starts_field and upper not in lines.prose)
        if _runs_on(lines, upper, lower, MAX_FIELD_GAP if is_field else MAX_LINE_GAP):
            if is_field:
                in_field.add(lower)
            yield upper, lower


def _runs_on(lines: PageLines, upper: Line, lower: Line, max_gap: float) -> bool:
    height, greater_height = sorted((upper.height, lower.height))
    offsets = upper.left - lower.left, upper.right - lower.right, upper.centre - lower.centre
    if lower.top - upper.bottom > max_gap * height or min(map(abs, offsets)) > MAX_OFFSET * height:
        return False
    if greater_height > MAX_HEIGHT_RATIO * height or lower.has(Kind.NOTE) or lower.has(Kind.BULLET):
        return False
    if upper in lines.prose or lower in lines.prose:
        return not _ends_paragraph(lines, upper, lower)
    return not _has_key(lower) and (upper.has(Kind.KEY) or not lines.is_ruled_between(upper, lower))


def _ends_paragraph(lines: PageLines, upper: Line, lower: Line) -> bool:
    """A sentence that goes on does not. Otherwise a short line does, and so does a wider gap than those around it."""
    if lower.text[:1].islower():
        return False
    height = lines.text_height
    before, after = lines.neighbour(upper, Relation.ABOVE), lines.neighbour(lower, Relation.BELOW)
    steps = [second.middle - first.middle for first, second in ((before, upper), (lower, after)) if first and second]
    is_set_apart = bool(steps) and lower.middle - upper.middle > min(steps) + MAX_EXTRA_GAP * height
    return is_set_apart or upper.right < lower.right - MIN_SHORTFALL * height


def _options_together(lines: PageLines, options: set[int]) -> Iterator[Pair]:
    """An option goes with whatever is to its left. The first of a row also goes with an option right above it."""
    options = options | set(_labels_before_boxes(lines, options))
    for option in (lines.all[node] for node in options):
        left, above = lines.neighbour(option, Relation.LEFT), lines.neighbour(option, Relation.ABOVE)
        if left:
            yield left, option
        elif above and above.node in options and option.top - above.bottom < MAX_OPTION_GAP * lines.text_height:
            yield above, option


def _labels_before_boxes(lines: PageLines, options: set[int]) -> Iterator[int]:
    """In "Yes ☐ No ☑" each box is a line of its own, and the label close before it is a part of the option."""
    for box in (lines.all[node] for node in options if lines.all[node].text in TICK_BOXES):
        label = lines.neighbour(box, Relation.LEFT)
        if label and box.left - label.right < MAX_MARK_GAP * lines.text_height:
            yield label.node


def _kind_of(lines: PageLines, group: list[Line], values: set[Line], options: set[int]) -> BlockKind:
    if any(line.node in options for line in group):
        return "options"
    is_prose = 2 * sum(line in lines.prose for line in group) > len(group)
    if not is_prose and len(group) <= MAX_ADDRESS_LINES and any(line.has(Kind.ADDRESS) for line in group):
        return "address"
    if not values.isdisjoint(group):
        return "key_value"
    if _is_heading(group):
        return "heading"
    return "key_value" if _has_key(group[0]) and not is_prose else "paragraph"


def _is_heading(group: list[Line]) -> bool:
    """A few words that are no sentence and no value."""
    first, text = group[0], " ".join(line.text for line in group)
    if len(group) > MAX_HEADING_LINES or sum(line.word_count for line in group) > MAX_HEADING_WORDS:
        return False
    if first.has(Kind.KEY_AND_VALUE) or (first.has(Kind.KEY) and len(group) > 1) or text.endswith((".", ",", ";")):
        return False
    return not text[:1].islower() and sum(map(str.isalpha, text)) > 2 * sum(map(str.isdigit, text)) + 1


def _heading_over(lines: PageLines, group: list[Line], headings: dict[Line, list[Line]]) -> list[Line]:
    """The nearest heading that is above the block, or that has a row to itself and starts to the block's left."""
    top, (left, right) = min(line.top for line in group), span_of(group)
    for line in lines.above(top, (0, right)):
        if top - line.bottom > MAX_HEADING_REACH * lines.text_height:
            break
        if line in headings and (line.right > left or not lines.neighbour(line, Relation.RIGHT)):
            return headings[line]
    return []
