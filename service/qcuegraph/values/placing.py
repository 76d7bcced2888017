"""Decides which of the places where a value stands is its own.

A long value does not stand on a page by chance. A "3" or a "20.00" does, so it counts only in its item's row, or where
its field's name leads.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from qcuegraph.graph.lines import overlap
from qcuegraph.values.amounts import as_amount
from qcuegraph.values.table_rows import are_in_one_table, is_in_other_row
from qcuegraph.values.value import MAX_ITEM_REACH, Path, Place, Value
from qcuegraph.values.wording import Span, letters_of

MIN_DISTINCTIVE_DIGITS, MIN_DISTINCTIVE_LETTERS = 3, 4  # zeros at a number's end do not count
MIN_CHANCE_BY_NAME = 0.1  # that the ranker must give a line, for a short value to count there
MAX_WEIGHT = 8  # characters. A longer value says no more about which row is its item's
MAX_ROWS_TRIED = 24  # for one item
MIN_OTHER_CELLS, MAX_CELLS_COMPARED = 2, 40  # of a field, that say where its column is
MIN_SHARE_IN_LINE = 1 / 3  # of those, that a short value must line up with. A list may be set in two halves

# In text heights.
MAX_ROW_OFFSET = 0.6  # between the middles of two lines in a row
MAX_SHORT_VALUE_OFFSET = 1.5  # the same for a short value, in a list that has its field in the row
MAX_COLUMN_OFFSET = 1  # between two cells of a column, across the page

_NUMBER, _WORD = re.compile(r"\d[\d.,]*"), re.compile(r"[^\W\d]+")

Found = Mapping[Path, Sequence[Place]]  # for each value, every place where it stands


@dataclass
class Placing:
    places: dict[Path, Place] = field(default_factory=dict)  # of each value that is verified
    rows: dict[Path, Place] = field(default_factory=dict)  # for each item, a place in its row


def place_values(values: Sequence[Value], found: Found, chances: Mapping[Path, Sequence[float]]) -> Placing:
    """`chances` has, for each value outside any list, the ranker's chance of each of its places."""
    placing = Placing()
    lists: dict[Path, dict[Path, list[Value]]] = {}
    for value in values:
        if item := value.item:
            lists.setdefault(item[:-1], {}).setdefault(item, []).append(value)
        elif places := found[value.path]:
            chance, place = max(zip(chances[value.path], places, strict=True), key=lambda pair: pair[0])
            if is_distinctive(value) or chance >= MIN_CHANCE_BY_NAME:
                placing.places[value.path] = place
    for items in lists.values():
        _ListPlacer(items, found, placing).place()
    return placing


def is_distinctive(value: Value) -> bool:
    """Whether it is too long to stand on a page by chance."""
    content = value.content
    if content is None or isinstance(content, bool):
        return False
    if isinstance(content, str) and (content.isdecimal() or not as_amount(content)):
        return len(letters_of(content)) >= MIN_DISTINCTIVE_LETTERS
    number = max(as_amount(content)) if isinstance(content, str) else Decimal(str(content))
    return len(number.normalize().as_tuple().digits) >= MIN_DISTINCTIVE_DIGITS


class _ListPlacer:
    """Places the items of one list. Nothing on the page serves two of its values."""

    def __init__(self, items: Mapping[Path, list[Value]], found: Found, placing: Placing) -> None:
        self._items, self._found = items, found
        self._places, self._rows = placing.places, placing.rows
        self._taken: dict[tuple[int, int], list[Span]] = {}  # by page and node
        self._columns: dict[tuple[str, ...], dict[Path, Place]] = {}  # by their keys, the cells found in their rows

    def place(self) -> None:
        self._find_rows()
        self._note_columns()
        self._taken.clear()
        cells = sorted((cell for cells in self._items.values() for cell in cells), key=_weight, reverse=True)
        for cell in cells:
            self._places.pop(cell.path, None)
        for reach in MAX_ROW_OFFSET, MAX_ITEM_REACH:
            for cell in cells:
                self._take_nearest(cell, reach)
        for cell in filter(is_distinctive, cells):  # as in a table whose items are its columns
            self._take_nearest(cell, reach=None)
        self._share_merged_cells()

    def _find_rows(self) -> None:
        """An item's row is the one that holds most of it. Of equal ones, it is the first after the item before."""
        previous: Place | None = None
        for item, cells in self._items.items():
            free = {cell.path: list(filter(self._is_free, self._found[cell.path])) for cell in cells}
            rarest_first = sorted(free.values(), key=len)
            tried = [place for places in rarest_first for place in _in_order_after(previous, places)][:MAX_ROWS_TRIED]
            if not tried:
                continue

            def held_by(row: Place, cells: list[Value] = cells, free: Found = free) -> int:
                in_row = (
                    cell for cell in cells if any(_offset(row, each) <= MAX_ROW_OFFSET for each in free[cell.path])
                )
                return sum(map(_weight, in_row))

            previous = self._rows[item] = max(_in_order_after(previous, tried), key=held_by)
            for cell in sorted(cells, key=_weight, reverse=True):
                self._take_nearest(cell, MAX_ROW_OFFSET)

    def _note_columns(self) -> None:
        for cell in (cell for cells in self._items.values() for cell in cells if len(cells) > 1):
            if place := self._places.get(cell.path):
                column = self._columns.setdefault(cell.keys, {})
                if len(column) < MAX_CELLS_COMPARED:
                    column[cell.path] = place

    def _take_nearest(self, cell: Value, reach: float | None) -> None:
        row = self._rows.get(cell.item or ())
        if cell.path in self._places or row is None:
            return
        near = [place for place in self._found[cell.path] if reach is None or _offset(row, place) <= reach]
        free = [place for place in near if self._is_free(place) and not self._is_anothers(cell, row, place)]
        fitting = [place for place in free if self._suits_column(cell, row, place)]
        if fitting:
            place = min(fitting, key=lambda each: (round(_offset(row, each)), -self._count_in_line(cell, each)))
            self._places[cell.path] = place
            for span in place.spans:
                self._taken.setdefault((place.page_number, span.node), []).append(span)

    def _share_merged_cells(self) -> None:
        """A date that is printed once for several rows counts for each, if the row has nothing in that column."""
        above: dict[tuple[str, ...], Value] = {}
        for item, cells in self._items.items():
            for cell in cells:
                earlier, row = above.get(cell.keys), self._rows.get(item)
                shared = self._places.get(earlier.path) if earlier and earlier.content == cell.content else None
                if cell.path not in self._places and shared and row and _is_blank_under(shared, row):
                    self._places[cell.path] = shared
                above[cell.keys] = cell

    def _is_free(self, place: Place) -> bool:
        taken = ((span, self._taken.get((place.page_number, span.node), [])) for span in place.spans)
        return not any(span.start < other.end and other.start < span.end for span, others in taken for other in others)

    def _is_anothers(self, cell: Value, row: Place, place: Place) -> bool:
        """Whether a place outside an item's row is in another's, or the row has something else in this column."""
        if _offset(row, place) <= MAX_ROW_OFFSET:
            return False
        if self._is_in_other_row(cell, row, place):
            return True
        if self._runs_down_rows(cell):
            others = self._others_in_column(cell)
            if 2 * sum(_is_blank_under(other, row, but_for=row.nodes) for other in others) < len(others):
                return True
        is_in_own_column = place.page_number == row.page_number and _gap_across(row, place) <= 0
        other_rows = (self._rows[item] for item in self._items if item in self._rows)
        return not is_in_own_column and any(_offset(other, place) <= MAX_ROW_OFFSET for other in other_rows)

    def _is_in_other_row(self, cell: Value, row: Place, place: Place) -> bool:
        """By the page alone, since the reader may have left the other row's item out."""
        if not are_in_one_table(row, place):
            return self._has_own_number(row, place) or self._has_own_number(place, row)
        placed = (self._places[each.path] for each in self._items[cell.item or ()] if each.path in self._places)
        return is_in_other_row(place, row, placed)

    def _has_own_number(self, row: Place, place: Place) -> bool:
        """Whether the place is a number, and the row has an unused one in that column that is written alike."""
        text = place.page.texts[place.spans[0].node]
        others = (node for node in _lines_under(place, row) if node not in row.nodes)
        unused = (node for node in others if (row.page_number, node) not in self._taken)
        return bool(_NUMBER.search(text)) and any(_form_of(row.page.texts[node]) == _form_of(text) for node in unused)

    def _runs_down_rows(self, cell: Value) -> bool:
        """Whether most of the other items have this field in their own rows."""
        others = len(self._others_in_column(cell))
        return others >= MIN_OTHER_CELLS and 2 * others >= min(len(self._items), MAX_CELLS_COMPARED)

    def _suits_column(self, cell: Value, row: Place, place: Place) -> bool:
        """Where other items have the field in their rows, a value must be in its own row or in line with theirs.

        A short value must be both.
        """
        others = self._others_in_column(cell)
        if not others:
            return True
        is_in_row = _offset(row, place) <= MAX_SHORT_VALUE_OFFSET
        is_in_line = self._count_in_line(cell, place) >= MIN_SHARE_IN_LINE * len(others)
        if is_distinctive(cell):
            return is_in_row or is_in_line or not self._runs_down_rows(cell)
        return is_in_row and (is_in_line or len(others) < MIN_OTHER_CELLS)

    def _others_in_column(self, cell: Value) -> list[Place]:
        return [place for path, place in self._columns.get(cell.keys, {}).items() if path != cell.path]

    def _count_in_line(self, cell: Value, place: Place) -> int:
        """Of the field's cells in other items, those that stand above or below this place."""
        gaps = (_gap_across(place, other) for other in self._others_in_column(cell))
        return sum(gap <= MAX_COLUMN_OFFSET * place.page.text_height for gap in gaps)


def _weight(value: Value) -> int:
    return min(MAX_WEIGHT, len(str(value.content))) if is_distinctive(value) else 1


def _position(place: Place) -> tuple[int, int]:
    return place.page_number, place.first_line[1]


def _in_order_after(previous: Place | None, places: Iterable[Place]) -> list[Place]:
    start = _position(previous) if previous else (0, 0)
    return sorted(places, key=lambda place: (_position(place) <= start, _position(place)))


def _offset(row: Place, place: Place) -> float:
    """In text heights, up or down. It is 0 within one row of a table, however many lines that has."""
    if row.page_number != place.page_number:
        return MAX_ITEM_REACH * (1 + abs(row.page_number - place.page_number))
    page = row.page
    own_row, other_row = page.row_of.get(row.spans[0].node), page.row_of.get(place.spans[0].node)
    if own_row and other_row and own_row[1] is other_row[1]:
        return 0
    (_, top, _, bottom), (_, other_top, _, other_bottom) = row.first_line, place.first_line
    return abs(top + bottom - other_top - other_bottom) / 2 / page.text_height


def _gap_across(place: Place, other: Place) -> int:
    """From side to side. It is below zero where one stands over the other."""
    return -overlap(place.first_line[::2], other.first_line[::2])


def _form_of(text: str) -> str:
    """It is the same for "RM 4.30" and "RM12.00"."""
    return _WORD.sub("a", _NUMBER.sub("0", text.replace(" ", "")))


def _is_blank_under(shared: Place, row: Place, but_for: Sequence[int] = ()) -> bool:
    """`but_for` are lines that do not count, as an item's long name that reaches over the column."""
    return set(_lines_under(shared, row)) <= set(but_for)


def _lines_under(place: Place, row: Place) -> list[int]:
    """Those of the row that stand in the place's column."""
    (left, _, right, _), (_, top, _, bottom) = place.first_line, row.first_line
    x0, y0, x1, y1 = row.page.letter_boxes[: len(row.page)].T
    under: list[int] = ((x0 < right) & (x1 > left) & (y0 < bottom) & (y1 > top)).nonzero()[0].tolist()
    return under
