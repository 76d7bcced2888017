"""Reads numbers as pages print them: 1,234.50 and 1.234,50 and 1 234,50, with (12.50) and 12.50- below zero."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

MAX_NUMBER_CHARACTERS = 40  # a longer run of digits is an identifier
CLEAR_MAJORITY = 3  # times as many of a page's numbers must have one decimal mark as the other, for it to be the page's
_CONTEXT_CHARACTERS = 24  # on each side of a number, in which its sign and its scale are sought

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₫฿元円]|(?:[A-Z]{3}|RM|R[sp]|[Kk]r|Fr|zł|Kč)\.?)"
_MINUS = "[-−–]"
_RUN = re.compile(r"\d+(?:[.,'’]\d+)*|(?<![\w.,])\.\d+")
_GROUPED_BY_SPACES = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?(?!\d|[.,]\d)")
_SPACE_AFTER_MARK = re.compile(r"(?<![\d.,])\d[\d.,]*[.,] \d\d(?!\d|[.,]\d)")  # as OCR reads a till's "12. 50"
_WITH_DECIMAL_MARK = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}'’ ]\d{{2,3}})*[{group}'’ ]\d{{3}})(?:[{mark}]\d+)?")
    for mark, group in (".,", ",.")
}
_YEAR = re.compile(r"(?:19|20)\d\d")

# Each of these is matched against the text before a number, or the text after it.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"\d[-/:]$"), re.compile(r"[-/:]\d+(?![\d%])")
_MINUS_BEFORE = re.compile(rf"(?:(?<!\w){_MINUS}|^\W*{_MINUS} )(?:{_CURRENCY} ?)?$|^{_CURRENCY} ?{_MINUS} ?$")
_DASH_BEFORE = re.compile(rf"(?:{_MINUS} |{_CURRENCY}{_MINUS})(?:{_CURRENCY} ?)?$")
_MINUS_AFTER = re.compile(rf"(?: ?{_CURRENCY})? ?{_MINUS}$|{_MINUS} {_CURRENCY}$")
_SIGN_AFTER = re.compile(r" ?(?:[€₽]|zł|Kč|kr\b)")  # of a currency whose amounts are grouped by spaces
_CREDIT_OR_DEBIT = re.compile(r" ?(?i:cr|dr)\b")
_BRACKET_BEFORE = re.compile(rf"\( ?(?:{_CURRENCY} ?)?$")
_BRACKET_AFTER = re.compile(rf" ?(?:%|{_CURRENCY})? ?(?:\)|$)")
_ONLY_A_BRACKET = re.compile(rf"(?:{_CURRENCY} ?)?\( ?(?:{_CURRENCY} ?)?")
_SCALES = {
    re.compile(r"\)? ?(?:%|per ?cent)"): Decimal("0.01"),
    re.compile(r"\)? ?(?i:thousand|k)\b"): Decimal(10**3),
    re.compile(r"\)? ?(?i:million(?:s|en)?|mio|mn|m|(?-i:MM))\b"): Decimal(10**6),
    re.compile(r"\)? ?(?i:lakhs?|lacs?)\b"): Decimal(10**5),
    re.compile(r"\)? ?(?i:crores?)\b"): Decimal(10**7),
    re.compile(r"\)? ?(?i:trillion|tn)\b"): Decimal(10**12),
    re.compile(r"\)? ?(?i:billion|mrd|bn|b)\b"): Decimal(10**9),
}
_AROUND_AN_AMOUNT = re.compile(rf"(?:{_CURRENCY}|{_MINUS}|[ +()%]|,-)*")


class Amount(NamedTuple):
    """A number in a text, with all that it may mean: "19%" is 19 or 0.19, and "1.234" may be over a thousand."""

    start: int
    end: int
    readings: frozenset[Decimal]


def amounts_in(text: str, decimal_mark: str | None = None) -> Iterator[Amount]:
    """`decimal_mark` is the page's, if it is known. Parts of dates, times and phone numbers are left out."""
    for start, end in _number_spans(text):
        number = text[start:end]
        before, after = text[max(0, start - _CONTEXT_CHARACTERS) : start], text[end : end + _CONTEXT_CHARACTERS]
        if (_JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after)) and not _YEAR.fullmatch(number):
            continue
        scales = [Decimal(1), *(scale for word, scale in _SCALES.items() if word.match(after))]
        sizes, signs = _sizes(number, decimal_mark), _signs(before, after)
        if sizes:
            readings = frozenset(size * sign * scale for size in sizes for sign in signs for scale in scales)
            yield Amount(start, end, readings)


def as_amount(text: str) -> frozenset[Decimal]:
    """The readings of a text that is one amount and nothing else, as "-$1,284.50" is. Any other text has none."""
    for amount in amounts_in(text):
        if _AROUND_AN_AMOUNT.fullmatch(text[: amount.start]) and _AROUND_AN_AMOUNT.fullmatch(text[amount.end :]):
            return amount.readings
    return frozenset()


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """The mark that a page's numbers have, going by those that can be read only one way."""
    numbers = (match[0] for text in texts for match in _RUN.finditer(text))
    votes = Counter(marks[0] for marks in map(_possible_marks, numbers) if len(marks) == 1)
    return next((mark for mark, other in (".,", ",.") if votes[mark] > CLEAR_MAJORITY * votes[other]), None)


def _number_spans(text: str) -> list[tuple[int, int]]:
    """In "2 100.00" there may be one number or two."""
    grouped = list(_GROUPED_BY_SPACES.finditer(text))
    taken = {place for match in grouped if _is_surely_one_number(match) for place in _range(match)}
    runs = [run for run in _RUN.finditer(text) if run.start() not in taken]
    return [match.span() for match in [*grouped, *_SPACE_AFTER_MARK.finditer(text), *runs]]


def _is_surely_one_number(grouped: re.Match[str]) -> bool:
    """As "2 100,00", "2 050" and "2 100 €" are."""
    return "," in grouped[0] or " 0" in grouped[0] or bool(_SIGN_AFTER.match(grouped.string, grouped.end()))


def _range(match: re.Match[str]) -> range:
    return range(*match.span())


def _possible_marks(number: str) -> list[str]:
    return [mark for mark, pattern in _WITH_DECIMAL_MARK.items() if pattern.fullmatch(number)]


def _sizes(number: str, decimal_mark: str | None) -> set[Decimal]:
    """Without the page's mark, "1,234" is taken as it is in English, and "1.234" either way."""
    number = number.replace(". ", ".").replace(", ", ",")
    marks = _possible_marks(number) if len(number) <= MAX_NUMBER_CHARACTERS else []
    if len(marks) > 1 and (decimal_mark or "," in number):
        marks = [decimal_mark or "."]
    return {Decimal(re.sub(rf"[^\d{mark}]", "", number).replace(",", ".")) for mark in marks}


def _signs(before: str, after: str) -> tuple[int, ...]:
    """A dash or a bracket after words may be only punctuation, as in "Postage - 4.50" and "VAT (20%)"."""
    if _MINUS_BEFORE.search(before) or _MINUS_AFTER.match(after):
        return (-1,)
    if _BRACKET_BEFORE.search(before) and _BRACKET_AFTER.match(after):
        return (-1,) if _ONLY_A_BRACKET.fullmatch(before) and not after.startswith("%") else (1, -1)
    return (1, -1) if _DASH_BEFORE.search(before) or _CREDIT_OR_DEBIT.match(after) else (1,)
