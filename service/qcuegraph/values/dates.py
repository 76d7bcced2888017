"""Reads dates as pages print them: 2026-03-14, 14.03.26, 03/14/2026, 14th March 2026, Mar 14 and 2026年3月14日."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from qcuegraph.graph.text import fold
from qcuegraph.graph.word_lists import MONTHS

DayOrder = Literal["day_first", "month_first"]

MAX_DAY, MAX_MONTH = 31, 12
CENTURIES = (1900, 2000)  # in which a year of two digits may lie

# For each month, its Dutch, Italian, Portuguese, Polish and Nordic names, and short forms that MONTHS lacks.
_FURTHER_SPELLINGS = (
    "januari gennaio janeiro stycznia janner janv ene gen",
    "februari febbraio fevereiro lutego fev fevr",
    "maart marco marca marts mrt mrz maerz",
    "aprile kwietnia",
    "mei maggio maio maja maj mag",
    "giugno junho czerwca giu",
    "luglio julho lipca juil lug",
    "augustus augusti sierpnia ago",
    "settembre setembro wrzesnia set",
    "ottobre outubro pazdziernika ott out",
    "novembro listopada",
    "dicembre dezembro grudnia desember dic",
)
_MONTH_NUMBERS = {
    spelling: number
    for number, ((name, others), further) in enumerate(zip(MONTHS.items(), _FURTHER_SPELLINGS, strict=True), 1)
    for spelling in [name, *others.split(), *further.split()]
}

_NAME = r"(?P<name>[^\W\d_]{3,12})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_LONG_YEAR, _YEAR = r"(?P<year>(?:19|20)\d\d)", r"(?P<year>(?:19|20)\d\d|\d\d(?![.,:]\d))"
_GAP = r"(?:[ .,/'’-]{0,3}| (?:day of|of|del?) )"
_OR_TIME = r"(?:(?!\d)|(?=\d\d?:\d\d))"  # OCR often drops the space between a date and its time
# The likeliest forms come first, and a later one is not sought where an earlier one was found.
_FORMS = [
    re.compile(rf"(?<!\d){form}", re.IGNORECASE)
    for form in (
        rf"{_LONG_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?{_DAY}[日일]?{_OR_TIME}",
        rf"(?P<first>\d\d?)(?: ?(?P<mark>[-/.]) ?)(?P<second>\d\d?) ?(?P=mark) ?{_YEAR}{_OR_TIME}",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_LONG_YEAR}{_OR_TIME}",
        rf"{_NAME}{_GAP}{_DAY}{_GAP}{_LONG_YEAR}{_OR_TIME}",
        rf"{_LONG_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}(?!\d)",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}(?!\d)",
        rf"{_NAME}{_GAP}{_DAY}[ ,/'’-]{{1,3}}{_YEAR}(?!\d)",
        rf"{_LONG_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)",
        rf"(?P<first>\d\d) (?P<second>\d\d) {_YEAR}(?!\d)",
        rf"{_DAY}{_GAP}{_NAME}",
        rf"{_NAME}{_GAP}{_DAY}(?!\d|[.,]\d)",
        r"(?<![/.-])(?P<first>\d\d?)(?P<mark>[-/]|\.(?=\d\d?\.))(?P<second>\d\d?)(?![\d/-])",
    )
]
_HAS_DIGIT = re.compile(r"\d")
# A weekday before, or midnight.
_AROUND_A_DATE = re.compile(r"[\W_]*|[^\W\d]+\.?,? |[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?")


class Day(NamedTuple):
    year: int | None  # None where it is not printed, as in a statement's "Mar 14"
    month: int
    day: int

    def in_iso_form(self) -> str:
        return f"{self.year}-{self.month:02}-{self.day:02}"


class Date(NamedTuple):
    """A date in a text, with all the days that it may mean."""

    start: int
    end: int
    readings: frozenset[Day]


def is_one_day_of_the_year(readings: frozenset[Day]) -> bool:
    """False for 03/04/2026, which may be in March or in April. The century may still be open."""
    return len({(day.month, day.day) for day in readings}) == 1


def dates_in(text: str, order: DayOrder | None = None) -> Iterator[Date]:
    """`order` is the page's, if it is known. Without it, 03/04/2026 is in March or in April."""
    for match in _matches(text):
        yield Date(*match.span(), _readings(match, order))


def as_date(text: str) -> frozenset[Day]:
    """The readings of a text that is one date with its year, and nothing else. Any other text has none."""
    for date in dates_in(text):
        if _AROUND_A_DATE.fullmatch(text[: date.start]) and _AROUND_A_DATE.fullmatch(text[date.end :]):
            return frozenset(day for day in date.readings if day.year)
    return frozenset()


def day_order_of(texts: Iterable[str]) -> DayOrder | None:
    """The order of a page's dates, if those that can be read only one way all agree."""
    orders: set[DayOrder] = set()
    for match in (match for text in texts for match in _matches(text)):
        parts = match.groupdict()
        if parts.get("first") and parts.get("mark") and parts.get("year"):
            if int(parts["first"]) > MAX_MONTH:
                orders.add("day_first")
            if int(parts["second"]) > MAX_MONTH:
                orders.add("month_first")
    return orders.pop() if len(orders) == 1 else None


def _matches(text: str) -> Iterator[re.Match[str]]:
    if not _HAS_DIGIT.search(text):
        return
    taken: set[int] = set()
    for form in _FORMS:
        position = 0
        while match := form.search(text, position):
            is_date = taken.isdisjoint(range(*match.span())) and _readings(match, None)
            if is_date:
                taken.update(range(*match.span()))
                yield match
            position = match.end() if is_date else _next_start(match)


def _next_start(match: re.Match[str]) -> int:
    """After what only looked like a date. The end of a word is no month, so "Kumar 12" is not read again as "mar"."""
    return match.end("name") if match.groupdict().get("name") else match.start() + 1


def _readings(match: re.Match[str], order: DayOrder | None) -> frozenset[Day]:
    parts = match.groupdict()
    if parts.get("first"):
        first, second = int(parts["first"]), int(parts["second"])
        months_and_days = _in_order(first, second, order or ("day_first" if parts.get("mark") == "." else None))
    else:
        month = _MONTH_NUMBERS.get(fold(parts["name"]), 0) if parts.get("name") else int(parts["month"])
        months_and_days = [(month, int(parts["day"]))]
    return frozenset(
        Day(year, month, day)
        for year in _years(parts.get("year"))
        for month, day in months_and_days
        if 1 <= month <= MAX_MONTH and 1 <= day <= MAX_DAY
    )


def _in_order(first: int, second: int, order: DayOrder | None) -> list[tuple[int, int]]:
    """The month and the day that two numbers may be."""
    if order is None or max(first, second) > MAX_MONTH:
        return [(first, second), (second, first)]
    return [(first, second)] if order == "month_first" else [(second, first)]


def _years(printed: str | None) -> list[int | None]:
    if printed is None:
        return [None]
    return [century + int(printed) for century in CENTURIES] if len(printed) == 2 else [int(printed)]
