"""The page that a question names."""

import re

from qcuegraph.question.request import Request

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_CARDINALS = "one two three four five six seven eight nine ten".split()
_PAGE_NUMBERS = {
    **{word: number for numbers in (_ORDINALS, _CARDINALS) for number, word in enumerate(numbers, 1)},
    **dict.fromkeys(["cover", "front", "title"], 1),
}
_LAST_PAGE = ("last", "final")
_NAMED_PAGE = re.compile(
    rf"\b(?:page|pg\.?|p\.|slide|seite|pagina) ?(?:no\.? ?|number |#)?(\d{{1,5}}|{'|'.join(_CARDINALS)})\b"
    r"|第? ?(\d{1,5}) ?(?:页|ページ)"
    rf"|\b({'|'.join(_ORDINALS)}|cover|front|title|last|final|\d{{1,5}}(?=st|nd|rd|th))(?:st|nd|rd|th)?"
    r" (?:page|slide)\b"
)


def named_page(request: Request, page_count: int) -> int | None:
    """The page that a question names, as in "on page 7" or "the last slide", if the document has it."""
    match = _NAMED_PAGE.search(request.text)
    if not match:
        return None
    name = match[1] or match[2] or match[3]
    if name in _LAST_PAGE:
        return page_count
    number = int(name) if name.isdecimal() else _PAGE_NUMBERS[name]
    return number if 1 <= number <= page_count else None
