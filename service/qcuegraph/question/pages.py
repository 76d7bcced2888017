"""What a question says about a document's pages: that it needs them all, which one it means, and what to seek."""

import re

from qcuegraph.graph.text import words
from qcuegraph.question.patterns import any_of
from qcuegraph.question.request import Request

MAX_SEARCH_WORDS = 60  # bounds the work that a very long question can cause

_PARTS = "|".join(
    "tables figures charts graphs images pictures photos photographs diagrams maps pages slides sections chapters "
    "times logos icons illustrations references footnotes appendices signatures words tabellen seiten tableaux "
    "tablas paginas".split()
)
_EVERY_PAGE = any_of(
    rf"(?:how many|number of|count|list|all|wie viele|combien de|cuant[oa]s)(?: \S+){{0,3}}? (?:{_PARTS})",
    r"""
    which pages|throughout|anywhere|(?:every|each) (?:page|slide)|(?:entire|whole) (?:document|report|paper|file|pdf)
    (?:summar\w+|overview|gist|translate|transcribe)\b.{0,20}\b(?:this|it|document|report|paper|file|pdf|deck)\W*$
    ^summar\w+\W*$
    (?:this|the) (?:document|report|paper|file|pdf) about|is there an?|are there|any mention
    ^does (?:it|(?:this|the) \w+) (?:ever )?(?:mention|contain|include|have)\b
    多少[页张个]|何ページ
    """,
)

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
_HOW_TO_ANSWER = re.compile(
    r"(?<=[?.!]) ?(?:please )?(?:answer|write|give|return|round|format|respond|reply|the answer|your answer"
    r"|list (?:all )?the (?:answer|page))\b.*"
)


def needs_every_page(request: Request) -> bool:
    """As "How many tables are there?" and "Summarise this report." do."""
    return bool(_EVERY_PAGE.search(request.text))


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


def search_words(request: Request) -> list[str]:
    """The question's words without a closing "Round to one decimal.", which says nothing of where the answer is."""
    return words(_HOW_TO_ANSWER.sub("", request.text))[:MAX_SEARCH_WORDS]
