"""The form in which a reader asks to be shown more: how it is offered, and how a request is read."""

import re
from dataclasses import dataclass

from qcuegraph.graph.boxes import Rectangle

MAX_SEARCHED_CHARACTERS = 2000  # at the end of a reply
MAX_PHRASE_CHARACTERS = 200
MAX_NUMBERS = 200
PERCENT = 100

_INVITATION = "If you cannot surely answer from what is shown, do not guess. Reply with only one of these lines:"
# A request runs to the end of its line. A reader may put words before it, or not keep to capitals.
_ASKS = re.compile(
    r"(?:^[\W_]{0,9}SHOW\b|\bSHOW(?= (?:PAGES?|REGION)\W{1,3}\d| TEXT \W?\w)"
    r"|^[\W_]{0,9}(?i:show(?= text |(?: the)? (?:pages?|region)(?:[^\w\n]|\d|and|to|of page)*$)))(.*)$",
    re.MULTILINE,
)
_IS_DATA = re.compile(r'(?:```(?:json)?)?[\s\[]*{\s*"')
_PLACEHOLDER = re.compile("<(?:numbers?|words|left)>")  # a weak reader may repeat the offer
_PAGES = re.compile(r"\W*(?:me )?(?:the )?pages?\b(.*)", re.IGNORECASE)
_TEXT = re.compile(r"\W*text\b\W*(.*?)\W*$", re.IGNORECASE)
_REGION = re.compile(r"\W*region\b(.*?)(?:(?:of|on|in) page (\d{1,5}))?\W*$", re.IGNORECASE)
_PAGE_OR_RANGE = re.compile(r"(\d{1,5})(?: ?(?:[-–]|to) ?(\d{1,5}))?")
_COORDINATE = re.compile(r"-?\d{1,5}(?:\.\d+)?")


@dataclass(frozen=True)
class PagesWanted:
    numbers: list[int]  # empty for the pages that are shown, whole


@dataclass(frozen=True)
class PhraseWanted:
    phrase: str


@dataclass(frozen=True)
class RegionWanted:
    shares: Rectangle  # of the image's width and height
    page_number: int | None


@dataclass(frozen=True)
class InvalidWish:
    """The reader tried to ask for more, and did not keep to the form."""


Wish = PagesWanted | PhraseWanted | RegionWanted | InvalidWish


def offer(max_pages: int, *, has_other_pages: bool, is_partial: bool, regions_of_pages: int) -> str:
    """`regions_of_pages` is the number of images in which the reader may point at a region."""
    lines = [_INVITATION]
    if has_other_pages:
        lines.append(f"SHOW PAGES <numbers>, for up to {max_pages} pages. Name all that you need, also any shown now.")
    elif is_partial:
        lines.append("SHOW PAGE, for the whole page.")
    lines.append("SHOW TEXT <words>, to have them or the thing that they name found and enlarged.")
    if regions_of_pages:
        of_page = " OF PAGE <number>" if regions_of_pages > 1 else ""
        lines.append(f"SHOW REGION <left>, <top>, <right>, <bottom>{of_page}, in percent of the image, to enlarge it.")
    return "\n".join(lines)


def wish_in(reply: str) -> Wish | None:
    """None for a reply that asks for nothing. A reader may give its reasons first, or put the line in quotes."""
    words = words_of_request(reply)
    if words is None:
        return None
    line = words[len("SHOW") :].strip()
    return (None if _PLACEHOLDER.search(line) else _wish_of(line)) or InvalidWish()


def words_of_request(reply: str) -> str | None:
    """From "SHOW" to the end of its line."""
    lines = _ASKS.findall(reply[-MAX_SEARCHED_CHARACTERS:])
    return f"SHOW{lines[-1]}" if lines and not _IS_DATA.match(reply) else None


def _wish_of(line: str) -> Wish | None:
    if match := _PAGES.match(line):
        ranges = (range(int(first), int(last or first) + 1) for first, last in _PAGE_OR_RANGE.findall(match[1]))
        return PagesWanted(list(dict.fromkeys(number for each in ranges for number in each[:MAX_NUMBERS])))
    if (match := _TEXT.match(line)) and match[1]:
        return PhraseWanted(match[1][:MAX_PHRASE_CHARACTERS])
    if (match := _REGION.match(line)) and len(numbers := _COORDINATE.findall(match[1])) == 4:
        whole = 1 if max(map(float, numbers)) <= 1 else PERCENT  # a reader may give shares in place of percent
        left, top, right, bottom = (float(number) / whole for number in numbers)
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return RegionWanted((left, top, right, bottom), int(match[2]) if match[2] else None)
    return None
