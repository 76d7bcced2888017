"""The pages that a careful reader would turn to from a given one, whatever the question's words."""

import re

from qcuegraph.graph.continuation import MAX_PAGES_BACK, start_of_first_table
from qcuegraph.graph.document import Graph
from qcuegraph.graph.text import fold

_PAGE_REFERENCE = re.compile(r"\b(?:see|on|at|to) pages? (\d{1,4})\b")
_PART = re.compile(r"\b(schedule|appendix|annex|exhibit|attachment|note|table) (\d{1,3}(?:\.\d+)?|[ivx]+|[a-z])\b")
_CHANGES_OTHERS = re.compile(r"\b(?:amendments?|addend(?:um|a)|errat(?:um|a)|corrigendum|rider|variation)\b")


def related_pages(graph: Graph, number: int) -> set[int]:
    """The rest of the page's tables, the pages and parts that it refers to, and any amendment."""
    text = fold(" ".join(graph.page(number).texts))
    pages = _rest_of_tables(graph, number)
    for referred_to in map(int, _PAGE_REFERENCE.findall(text)):
        pages.update(graph.index.pages_printed_as(referred_to) or [referred_to])
    parts = set(_PART.findall(text))
    for other, headings in enumerate(graph.outline().headings, 1):
        for title in (fold(heading.text) for heading in headings):
            if _CHANGES_OTHERS.search(title) or ((part := _PART.match(title)) and part.groups() in parts):
                pages.add(other)
    return {page for page in pages if 1 <= page <= len(graph)}


def _rest_of_tables(graph: Graph, number: int) -> set[int]:
    """From the page with the headers of its first table, to the last page of its last."""
    start = start_of_first_table(graph, number)
    first, last = start.page_number if start else number, number
    while last < min(len(graph), number + MAX_PAGES_BACK) and start_of_first_table(graph, last + 1):
        last += 1
    return set(range(first, last + 1))
