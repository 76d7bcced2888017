"""Tells a value that the reader worked out from one that it may have misread. A sharper view helps only the second."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from qcuegraph.values.placing import is_distinctive
from qcuegraph.values.value import Value

CENT = Decimal("0.01")  # by which a result may be rounded
MAX_OPERANDS = 24  # among which two are sought that give a value
_SMALL_COUNTS = frozenset(range(10))  # a price is not added to a quantity, though a misread digit may look so

_NAME_OF_JUDGEMENT = re.compile(
    r"\b(?:summary|count|number of|num(?= )|category|classification|sentiment|language|confidence|reasoning"
    r"|explanation|currency|(?:document|doc) type)\b"
)
_TOLD_TO_WORK_OUT = re.compile(
    r"\b(?<!not )(?<!n't )(?<!never )(?:summar[iy][sz]e|calculate|compute|deriv|infer|estimate (?:the|it)|classify"
    r"|translat|how many|count of|number of (?!th(?:e|is)\b|an?\b)|not printed|in your own|iso ?(?:4217|3166|639))",
    re.IGNORECASE,
)


def is_meant_to_be_worked_out(value: Value) -> bool:
    """Going by its schema alone."""
    own_name = Value(value.keys[-1:]).name
    is_judgement = isinstance(value.content, bool) or value.is_choice or _NAME_OF_JUDGEMENT.search(own_name)
    return bool(is_judgement or _TOLD_TO_WORK_OUT.search(value.description))


def follows_from(value: Value, verified: Sequence[Value]) -> bool:
    """Whether it is a number that can be worked out from verified ones. Two misreadings may agree with each other."""
    number = value.number
    if number is None:
        return False
    others = [other for other in verified if other.number is not None]
    return _is_sum_of_column(number, [other for other in others if other.keys != value.keys]) or (
        is_distinctive(value) and _follows_from_two(number, value, others)
    )


def _is_sum_of_column(number: Decimal, others: Sequence[Value]) -> bool:
    columns: dict[tuple[str, ...], list[Decimal]] = {}
    for cell in others:
        if cell.item:
            columns.setdefault(cell.keys, []).append(cell.number or Decimal(0))
    return any(len(column) > 1 and sum(column) == number for column in columns.values())


def _follows_from_two(number: Decimal, value: Value, others: Sequence[Value]) -> bool:
    """As a line's amount does from its quantity and its price, or a net amount from the total and the tax."""
    operands = [other.number or Decimal(0) for other in others if other.item == value.item][:MAX_OPERANDS]
    for first, second in permutations(filter(None, operands), 2):
        results = [first * second, first / second]
        if first not in _SMALL_COUNTS and second not in _SMALL_COUNTS:
            results += [first + second, first - second]
        if any(abs(result - number) < CENT for result in results):
            return True
    return False
