"""A document's outline, as it is published."""

import asyncio

from qcuegraph.ingest.documents import Document
from qcuegraph.ingest.late_pages import LatePages
from qcuegraph.schemas import Outline, PageOutline


async def outline_of(document: Document, max_characters: int | None, late_pages: LatePages) -> Outline:
    """It is made of what the pages show, so it waits until all of them are read."""
    await late_pages.read(document, None)
    return await asyncio.to_thread(_published, document, max_characters)


def _published(document: Document, max_characters: int | None) -> Outline:
    outline = document.graph.outline()
    entries = enumerate(zip(outline.printed_numbers, outline.within(max_characters), strict=True), 1)
    pages = [PageOutline(page=number, printed=printed, headings=headings) for number, (printed, headings) in entries]
    return Outline(document=document.key.document, pages=pages)
