"""A document's outline, as it is published."""

from qcuegraph.ingest.documents import Document
from qcuegraph.schemas import Outline, PageOutline


def outline_of(document: Document, max_characters: int | None) -> Outline:
    outline = document.graph.outline()
    entries = enumerate(zip(outline.printed_numbers, outline.within(max_characters), strict=True), 1)
    pages = [PageOutline(page=number, printed=printed, headings=headings) for number, (printed, headings) in entries]
    return Outline(document=document.key.document, pages=pages)
