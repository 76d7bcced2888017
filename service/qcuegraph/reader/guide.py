"""Tells the reader where it is in a document: which pages it sees, and what is on the others."""

from collections.abc import Sequence
from typing import NamedTuple

from qcuegraph.graph import index
from qcuegraph.graph.document import Graph
from qcuegraph.graph.page import Page
from qcuegraph.question.request import Request

# Of headings. With their page numbers, four characters take about a token.
CHARACTERS_PER_PAGE, MIN_CHARACTERS, MAX_CHARACTERS = 60, 6000, 32_000
MAX_MATCH_CHARACTERS = 130

_BEFORE_OUTLINE = "An outline of the document, by page:"
_AFTER_OUTLINE = (
    "The pages shown were found by keyword, and may only mention the subject in passing. If the outline points to "
    "other pages that treat it directly, ask for those before you answer."
)


class Image(NamedTuple):
    """One of a call's views."""

    page_number: int
    is_whole: bool


def what_is_shown(images: Sequence[Image], page_count: int) -> str:
    """Empty for the one image of a document of one page."""
    if page_count == 1 and len(images) == 1:
        return ""
    if list(images) == [Image(number, is_whole=True) for number in range(1, page_count + 1)]:
        return f"The images are the {page_count} pages of a document, in order."
    names = ", ".join(f"{'page' if is_whole else 'part of page'} {number}" for number, is_whole in images)
    return f"The images, in order, are from a document of {page_count} page{'s' * (page_count > 1)}: {names}."


def outline_of(graph: Graph, request: Request, likeliest_pages: Sequence[int]) -> str:
    """A line for each page that has headings. The likeliest pages also quote the line that best matches the request."""
    outline = graph.outline()
    by_page = outline.within(min(max(MIN_CHARACTERS, CHARACTERS_PER_PAGE * len(graph)), MAX_CHARACTERS))
    stems = set(index.stems(request.whole.words))
    for number in likeliest_pages:
        line = None if graph.is_oversized(number) else _best_match(graph.page(number), stems)
        if line and line not in by_page[number - 1]:
            by_page[number - 1].append(f'matches: "{line}"')

    lines = [_BEFORE_OUTLINE]
    offset = 0
    for number, (headings, printed) in enumerate(zip(by_page, outline.printed_numbers, strict=True), 1):
        starts_numbering = printed is not None and printed - number != offset
        if printed is not None:
            offset = printed - number
        if headings or starts_numbering:
            label = f"{number} (printed as {printed})" if starts_numbering else str(number)
            lines.append(f"{label}: {' | '.join(headings)}")
    return "\n".join([*lines, "", _AFTER_OUTLINE])


def _best_match(page: Page, stems: set[str]) -> str | None:
    """The line with most of the stems, counting for less those that many of the page's lines have."""
    stem_of = index.stems_by_word(page)
    said = [stems.intersection(map(stem_of.__getitem__, page.words_of(node))) for node in range(len(page))]
    weights = {stem: sum(stem in line for line in said) ** -0.5 for stem in set[str]().union(*said)}
    best = max(range(len(page)), key=lambda node: sum(weights[stem] for stem in sorted(said[node])), default=None)
    return page.texts[best][:MAX_MATCH_CHARACTERS] if best is not None and said[best] else None
