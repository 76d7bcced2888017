"""The amounts, dates and words that one page prints, by which a value is found on it."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from functools import cached_property

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from qcuegraph.graph.boxes import gap
from qcuegraph.graph.page import Page
from qcuegraph.values.amounts import amounts_in, as_amount, decimal_mark_of
from qcuegraph.values.dates import Day, DayOrder, as_date, dates_in, day_order_of, is_one_day_of_the_year
from qcuegraph.values.value import Content, Place
from qcuegraph.values.wording import Span, Wording, letters_of

MAX_PLACES = 200  # of one value on one page
MAX_TEXT_CHARACTERS = 2000  # a longer text is not sought
MAX_PART_GAP = 8  # text heights between the parts of an address that do not follow each other
MIN_ALIKE_RATIO = 78  # out of 100, between a misread text and the line that it was read from
MIN_ALIKE_LETTERS = 4
DIGITS_PER_SLIP = 3  # a misread number may differ in one of every so many digits, and in two at most
MAX_SLIPS = 2

_DATE_AND_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d):(\d\d)(?::(\d\d))?(?:\.0+)?(?:Z|[+-]\d\d:\d\d)?")
_PART_ENDS = re.compile(r", |\n|; ")
_MARKS_AN_AMOUNT = re.compile(r"\d[.,'’]\d|[$€£¥₹₩₽₺฿%]|^[-−–(]|[-−–]$")
_CURRENCY_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "฿": "THB"}
_OTHER_NAMES = {"€": ("Euro", "euro"), "₹": ("Rs",), "₺": ("TL",), "₽": ("руб",)}
_SIGN_OF_CODE = {code: sign for sign, code in _CURRENCY_SIGNS.items() if sign != "$"}  # many countries have a dollar


class PrintedValues:
    """Each index is made when it is first needed."""

    def __init__(self, page_number: int, page: Page, nodes: Iterable[int] | None = None) -> None:
        """With `nodes`, dates and amounts are sought in those lines alone."""
        self.page_number, self.page = page_number, page
        self._texts = {node: page.texts[node] for node in (range(len(page)) if nodes is None else nodes)}
        self._document: Collection[PrintedValues] = ()

    @classmethod
    def of_pages(cls, pages: Mapping[int, Page]) -> "dict[int, PrintedValues]":
        """For a document's pages, by number. One page's dates may settle the order of another's."""
        printed = {number: cls(number, page) for number, page in pages.items()}
        for page in printed.values():
            page._document = printed.values()
        return printed

    def find(self, content: Content) -> list[Place]:
        """Every place where the value stands exactly, in any usual notation."""
        if content is None or isinstance(content, bool):
            return []
        found = self._find_text(content) if isinstance(content, str) else self._find_amount({Decimal(str(content))})
        return [Place(self.page_number, self.page, tuple(spans)) for spans in found[:MAX_PLACES]]

    def find_alike(self, content: Content) -> list[int]:
        """The lines that the value may have been misread from, the most alike first."""
        if isinstance(content, str) and (days := as_date(content)):
            alike = [spans for day, spans in self._dates.items() if any(_may_be_misread(day, own) for own in days)]
            return [span.node for spans in alike for span in spans]
        if not isinstance(content, str):
            return self._numbers_like(Decimal(str(content)))
        if amounts := as_amount(content):
            return self._numbers_like(min(amounts))
        sought, lines = letters_of(content[:MAX_TEXT_CHARACTERS]), self._wording.letters
        matches = process.extract(sought, lines, scorer=fuzz.partial_ratio, score_cutoff=MIN_ALIKE_RATIO, limit=None)
        long_enough = [match for match in matches if min(len(match[0]), len(sought)) >= MIN_ALIKE_LETTERS]
        long_enough.sort(key=lambda match: -match[1] * min(len(match[0]), len(sought)))
        return [node for _, _, node in long_enough]

    def _find_text(self, text: str) -> list[list[Span]]:
        text = text.strip()
        if len(text) > MAX_TEXT_CHARACTERS:
            return []
        if days := as_date(text):
            return [[span] for day in sorted(days) for span in self._find_day(day)] or list(self._wording.find(text))
        if (moment := _DATE_AND_TIME.fullmatch(text)) and self._prints_time(int(moment[2]), moment[3], moment[4]):
            return self._find_text(moment[1])
        if _is_written_as_amount(text):
            named = (sign for sign, code in _CURRENCY_SIGNS.items() if sign in text or code in text)
            has_currency = all(map(self._prints_currency, named))
            return self._find_amount(set(as_amount(text))) if has_currency else []
        return list(self._wording.find(text)) or self._find_otherwise(text)

    def _find_otherwise(self, text: str) -> list[list[Span]]:
        if text.isdecimal():  # with its digits grouped. Where they stand plain, they are only part of a code
            found = [] if text.startswith("0") else self._find_amount({Decimal(text)})
            return [[span] for (span,) in found if self.page.texts[span.node][span.start : span.end] != text]
        if sign := _SIGN_OF_CODE.get(text, text if text in _CURRENCY_SIGNS else ""):
            places = enumerate(line.find(sign) for line in self.page.texts)
            return [[Span(node, start, start)] for node, start in places if start >= 0]
        return self._find_in_parts(text)

    def _find_in_parts(self, text: str) -> list[list[Span]]:
        """An address may be put together from a form's several boxes. Each part must stand near the longest."""
        parts = sorted(filter(letters_of, _PART_ENDS.split(text)), key=len, reverse=True)
        if len(parts) < 2:
            return []
        longest, *others = (list(self._wording.find(part))[:MAX_PLACES] for part in parts)
        if not all(others):
            return []
        found, box_of = [], self.page.upright_box_of
        for spans in longest:
            _, top, _, bottom = box_of[spans[0].node]
            across_page = (0, top, self.page.frame.upright_size[0], bottom)
            nearest = [
                min(places, key=lambda each: gap(box_of[spans[0].node], box_of[each[0].node])) for places in others
            ]
            if all(gap(across_page, box_of[each[0].node]) <= MAX_PART_GAP * self.page.text_height for each in nearest):
                found.append(sorted(spans + [span for each in nearest for span in each]))
        return found

    def _find_amount(self, readings: set[Decimal]) -> list[list[Span]]:
        return [[span] for span in sorted({span for reading in readings for span in self._amounts.get(reading, [])})]

    def _find_day(self, day: Day) -> list[Span]:
        """A date without its year counts where the page prints that year elsewhere."""
        without_year = self._dates.get(day._replace(year=None), []) if day.year in self._years else []
        return self._dates.get(day, []) + without_year

    def _prints_time(self, hour: int, minutes: str, seconds: str | None) -> bool:
        """On a clock of 24 hours or of 12."""
        rest = f":{minutes}" + (f":{seconds}" if seconds and seconds != "00" else "(?::\\d\\d)?")
        own, other = ("p", "a") if hour >= 12 else ("a", "p")
        time = rf"(?<![\d:])(?:0?{hour}{rest}(?![\d:]| ?{other}\.?m)|0?{hour % 12 or 12}{rest} ?{own}\.?m)"
        return any(re.search(time, text, re.IGNORECASE) for text in self._texts.values())

    def _prints_currency(self, sign: str) -> bool:
        names = (sign, _CURRENCY_SIGNS[sign], *_OTHER_NAMES.get(sign, ()))
        return any(name in text for name in names for text in self.page.texts)

    def _numbers_like(self, number: Decimal) -> list[int]:
        sought = _digits(number)
        max_slips = min(MAX_SLIPS, len(sought) // DIGITS_PER_SLIP)
        spans = list(self._amounts.values())
        matches = process.extract(sought, self._digits, scorer=OSA.distance, score_cutoff=max_slips, limit=None)
        return [span.node for _, _, place in matches for span in spans[place]]

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.page)

    @cached_property
    def _own_day_order(self) -> DayOrder | None:
        return day_order_of(self._texts.values())

    def _day_order(self) -> DayOrder | None:
        if self._own_day_order:
            return self._own_day_order
        orders = {page._own_day_order for page in self._document} - {None}
        return orders.pop() if len(orders) == 1 else None

    @cached_property
    def _dates(self) -> dict[Day, list[Span]]:
        found: dict[Day, list[Span]] = {}
        order = self._day_order()
        for node, text in self._texts.items():
            for start, end, readings in dates_in(text, order):
                for day in readings:
                    found.setdefault(day, []).append(Span(node, start, end))
        return found

    @cached_property
    def _years(self) -> set[int | Decimal | None]:
        return {day.year for day in self._dates} | set(self._amounts)

    @cached_property
    def _amounts(self) -> dict[Decimal, list[Span]]:
        found: dict[Decimal, list[Span]] = {}
        mark = decimal_mark_of(self._texts.values())
        for node, text in self._texts.items():
            for start, end, readings in amounts_in(text, mark):
                for reading in readings:
                    found.setdefault(reading, []).append(Span(node, start, end))
        return found

    @cached_property
    def _digits(self) -> list[str]:
        """Of each of `_amounts`."""
        return list(map(_digits, self._amounts))


def only_value_in(sentence: str) -> Content:
    """The date in a sentence, in ISO form, or its amount. None where it has neither, or more than one."""
    dates, amounts = list(dates_in(sentence)), list(amounts_in(sentence))
    if dates:
        start, end, days = dates[0]
        has_more = len(dates) > 1 or any(not start <= amount.start < end for amount in amounts)
        day = min(days, key=lambda each: -(each.year or 0))
        if day.year and not has_more and is_one_day_of_the_year(days):
            return day.in_iso_form()
    return float(max(amounts[0].readings)) if len(amounts) == 1 and not dates else None


def _is_written_as_amount(text: str) -> bool:
    """Digits alone may be an identifier, zeros and all, and so may "INV 204170" or "+44 207 946"."""
    return bool(_MARKS_AN_AMOUNT.search(text) and as_amount(text))


def _digits(number: Decimal) -> str:
    """Without its sign, its decimal mark or the zeros after that, any of which may be what was misread."""
    written = f"{abs(number):f}"
    return written.rstrip("0").replace(".", "") if "." in written else written


def _may_be_misread(printed: Day, sought: Day) -> bool:
    """Whether they differ in at most one of year, month and day, or have day and month swapped."""
    parts = zip(printed._replace(year=printed.year or sought.year), sought, strict=True)
    is_swapped = (printed.month, printed.day) == (sought.day, sought.month)
    return is_swapped or sum(part != other for part, other in parts) <= 1
