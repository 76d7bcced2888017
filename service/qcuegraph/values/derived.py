"""Tells a value that the reader worked out from one that it may have misread. A sharper view helps only the second."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from qcuegraph.values.placing import is_distinctive
from qcuegraph.values.value import Value

CENT = Decimal("0.01")  # by which a result may be rounded
MAX_OPERANDS = 24  # among which two are sought that give a value

_NAME_OF_JUDGEMENT = re.compile(
    r"\b(?:summary|count|number of|num(?= )|category|classification|sentiment|language|confidence|reasoning"
    r"|explanation|currency|(?:document|doc) type)\b"
)
_TOLD_TO_WORK_OUT = re.compile(
    r"\b(?:summar[iy][sz]e|calculate|compute|deriv|infer|estimate|classify|translat|how many|count of"
    r"|number of (?!the\b)|not printed|in your own|iso ?(?:4217|3166|639))",
    re.IGNORECASE,
)


def is_derived(value: Value, values: Sequence[Value]) -> bool:
    """For a value that does not stand on the page. `values` are all of the data's."""
    if isinstance(value.content, bool) or value.is_choice:
        return True
    if _NAME_OF_JUDGEMENT.search(value.name) or _TOLD_TO_WORK_OUT.search(value.description):
        return True
    number = _number(value)
    if number is None:
        return False
    others = [other for other in values if other is not value and _number(other) is not None]
    return _is_sum_of_column(number, [other for other in others if other.keys != value.keys]) or (
        is_distinctive(value) and _follows_from_two(number, value, others)
    )


def _number(value: Value) -> Decimal | None:
    is_number = isinstance(value.content, int | float) and not isinstance(value.content, bool)
    number = Decimal(str(value.content)) if is_number else None
    return number if number is not None and number.is_finite() else None


def _is_sum_of_column(number: Decimal, others: Sequence[Value]) -> bool:
    columns: dict[tuple[str, ...], list[Decimal]] = {}
    for cell in others:
        if cell.item:
            columns.setdefault(cell.keys, []).append(_number(cell) or Decimal(0))
    return any(len(column) > 1 and sum(column) == number for column in columns.values())


def _follows_from_two(number: Decimal, value: Value, others: Sequence[Value]) -> bool:
    """As a line's amount does from its quantity and its price, or a net amount from the total and the tax."""
    operands = [_number(other) or Decimal(0) for other in others if other.item == value.item][:MAX_OPERANDS]
    for first, second in permutations(filter(None, operands), 2):
        if any(
            abs(result - number) < CENT for result in (first + second, first - second, first * second, first / second)
        ):
            return True
    return False
