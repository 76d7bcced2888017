"""What a question says about pages: those that it names, and whether it takes in every one."""

import re
from typing import NamedTuple

from qcuegraph.graph.text import words
from qcuegraph.question.request import Request

MAX_NAMED_PAGES = 100  # a question that names more is treated as one that names none
MAX_CONTEXT_CHARACTERS = 60  # before a page's name, in which the words that lead up to it are sought

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_CARDINALS = "one two three four five six seven eight nine ten".split()
_FRONT_PAGE, _LAST_PAGE = ("cover", "front", "title"), ("last", "final")
_PAGE_NUMBERS = {
    **{word: number for numbers in (_ORDINALS, _CARDINALS) for number, word in enumerate(numbers, 1)},
    **dict.fromkeys(_FRONT_PAGE, 1),
}
_PAGE_WORDS = r"pages?|pg\.?|pp?\.|slides?|seiten?|pagin(?:as?|e)|bladzijde|stron(?:a|ie|y)|страниц[аеуы]"
_PAGE = rf"(?:{_PAGE_WORDS}) ?(?:no\.? ?|number |#)?"
_UP_TO = r" ?(?:to|through|thru|until|bis|[-–]) ?"
_NUMBERS = rf"\d{{1,5}}(?:(?:{_UP_TO}|,? ?(?:and|or|und|&|,) ?)\d{{1,5}}(?![\d%]|\.\d|,\d{{3}}))*"
_NAMED_PAGE = re.compile(
    rf"\b{_PAGE}({_NUMBERS}|{'|'.join(_CARDINALS)})\b"
    r"|第? ?(\d{1,5}) ?(?:页|ページ)"
    rf"|\b({'|'.join(_ORDINALS)}|cover|front|title|last|final|\d{{1,5}}(?=st|nd|rd|th))(?:st|nd|rd|th)?"
    r" (?:page|slide)\b"
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")  # "the home page 2024 visits" names no page
_OTHER_COVER = re.compile(r"\b(?:second|third|back|rear|inside|inner) (?:cover|title) page")
_RANGE_IN_WORDS = re.compile(
    rf"\b(?:(?<!difference )between ({_PAGE}\d{{1,5}}) and|from ({_PAGE}\d{{1,5}}){_UP_TO}) ?(?:{_PAGE})?(?=\d)"
)
_NUMBER_OR_RANGE = re.compile(rf"(\d+)(?:{_UP_TO}(\d+))?")
_NUMBER_AFTER_ONE_PAGE = re.compile(r"\b(page \d{1,5}),(?= ?\d+ (?!and |or |& ))")  # "on page 3, 15 items are"

# A page may be named as one to leave out, or as an example of how to cite.
_RULES_OUT = re.compile(
    r"\b(?:(?:ignor|skip|exclud|omit|disregard)\w*(?: (?:\w+thing|the text|what is) (?:on|in|from))?"
    r"|except(?: for| on)?|other than|apart from|besides|without|not(?: on| from| in| counting| including)?"
    r"|do(?: not|n't) (?:use|include|count|look at)|for example|such as|like|e\.g\.|format)(?: the)?[ ,:(\[\"']+$"
)
# Or as where to start or stop.
_STARTS_OR_STOPS_BEFORE = re.compile(
    r"\b(?:after|before|past|since|beyond|following|preceding|up to|until|(?:start|begin)\w* (?:from|at|with)"
    r"|starting on)(?: the)? $"
)
_STARTS_AFTER = re.compile(
    r" (?:onwards?|forwards?|on(?![ \w])|ff\b|(?:and|or) (?:after|later|beyond|following)\b"
    r"|(?:to|until) the (?:end|last))"
)
_OF_A_PART = re.compile(r" (?:of|in) (?:the |each |every )?(?:appendix|annex|section|chapter|exhibit|schedule|part)\b")
_TAKES_IN_EVERY_PAGE = re.compile(
    r"\b(?:how many|number of|count|all|every|each|list|sum|total|entire|whole|summar\w+)\b"
)


class NamedPage(NamedTuple):
    number: int
    may_be_printed: bool  # as in "page 7". "The seventh page" and "the cover" are places in the file


def mentions_a_page(request: Request) -> bool:
    return bool(_NAMED_PAGE.search(request.text))


def names_of_pages(text: str) -> list[list[str]]:
    """The words of each phrase that names a page by its number, such as "page 7" or "second slide", in folded text."""
    matches = _NAMED_PAGE.finditer(_NUMBER_AFTER_ONE_PAGE.sub(r"\1;", text))
    numbered = (match[0] for match in matches if match[3] not in (*_FRONT_PAGE, *_LAST_PAGE))
    return [words(name) for name in numbered if not _YEAR.search(name)]


def named_pages(request: Request, page_count: int) -> list[NamedPage]:
    """Where a question says that its evidence is, as in "on page 7", "pages 3 to 5" or "the last slide".

    None are named in "ignore the cover page" or "from page 2 onwards", where the evidence may be on any other.
    """
    text = _RANGE_IN_WORDS.sub(r"\1\2 - ", _NUMBER_AFTER_ONE_PAGE.sub(r"\1;", _OTHER_COVER.sub("", request.text)))
    named = []
    for match in _NAMED_PAGE.finditer(text):
        name, may_be_printed = match[1] or match[2] or match[3], not match[3]
        before = text[max(0, match.start() - MAX_CONTEXT_CHARACTERS) : match.start()]
        is_within_part = not may_be_printed and _OF_A_PART.match(text, match.end())
        if _STARTS_OR_STOPS_BEFORE.search(before) or _STARTS_AFTER.match(text, match.end()) or is_within_part:
            return []
        if _RULES_OUT.search(before):
            continue
        if name in _LAST_PAGE or name in _PAGE_NUMBERS:
            named.append(NamedPage(_PAGE_NUMBERS.get(name, page_count), may_be_printed))
        for first, last in _NUMBER_OR_RANGE.findall(name):
            numbers = range(int(first), max(int(first), int(last or 0)) + 1)
            named += [NamedPage(number, may_be_printed) for number in numbers[: MAX_NAMED_PAGES + 1]]
    return named if len(named) <= MAX_NAMED_PAGES else []


def takes_in_every_page(request: Request) -> bool:
    """Whether it counts, lists or sums up. Other languages' words for that are not known, so their questions may."""
    return bool(_TAKES_IN_EVERY_PAGE.search(request.text)) or not request.text.startswith(("what ", "which ", "who "))
