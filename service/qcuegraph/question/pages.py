"""What a question says about pages: those that it names, and whether it takes in every one."""

import re
from typing import NamedTuple

from qcuegraph.question.request import Request

MAX_NAMED_PAGES = 8

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_CARDINALS = "one two three four five six seven eight nine ten".split()
_PAGE_NUMBERS = {
    **{word: number for numbers in (_ORDINALS, _CARDINALS) for number, word in enumerate(numbers, 1)},
    **dict.fromkeys(["cover", "front", "title"], 1),
}
_LAST_PAGE = ("last", "final")
_NUMBERS = r"\d{1,5}(?: ?(?:and|&|to|[-–]) ?\d{1,5}){0,3}"
_NAMED_PAGE = re.compile(
    rf"\b(?:pages?|pg\.?|pp?\.|slides?|seite|pagina) ?(?:no\.? ?|number |#)?({_NUMBERS}|{'|'.join(_CARDINALS)})\b"
    r"|第? ?(\d{1,5}) ?(?:页|ページ)"
    rf"|\b({'|'.join(_ORDINALS)}|cover|front|title|last|final|\d{{1,5}}(?=st|nd|rd|th))(?:st|nd|rd|th)?"
    r" (?:page|slide)\b"
)
_OTHER_COVER = re.compile(r"\b(?:second|third|back|rear|inside|inner) (?:cover|title) page")
_NUMBER_OR_RANGE = re.compile(r"(\d+)(?: ?(?:to|[-–]) ?(\d+))?")
_TAKES_IN_EVERY_PAGE = re.compile(
    r"\b(?:how many|number of|count|all|every|each|list|sum|total|entire|whole|summar\w+)\b"
)


class NamedPage(NamedTuple):
    number: int
    may_be_printed: bool  # as in "page 7". "The seventh page" and "the cover" are places in the file


def named_pages(request: Request, page_count: int) -> list[NamedPage]:
    """As in "on page 7", "pages 3 to 5" or "the last slide"."""
    named = []
    for match in _NAMED_PAGE.finditer(_OTHER_COVER.sub("", request.text)):
        name, may_be_printed = match[1] or match[2] or match[3], not match[3]
        if name in _LAST_PAGE or name in _PAGE_NUMBERS:
            named.append(NamedPage(_PAGE_NUMBERS.get(name, page_count), may_be_printed))
        for first, last in _NUMBER_OR_RANGE.findall(name):
            numbers = range(int(first), max(int(first), int(last or 0)) + 1)
            named += [NamedPage(number, may_be_printed) for number in numbers[:MAX_NAMED_PAGES]]
    return named[:MAX_NAMED_PAGES]


def takes_in_every_page(request: Request) -> bool:
    """Whether it counts, lists or sums up. Other languages' words for that are not known, so their questions may."""
    return bool(_TAKES_IN_EVERY_PAGE.search(request.text)) or not request.text.startswith(("what ", "which ", "who "))
