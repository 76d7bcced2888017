"""How much memory a page holds once questions have been asked of it.

That is the decoded page, its cached properties, and all that ranking, selection and planning keep in `Page.derived`.
The figures were measured with tracemalloc, and the tests hold their sum against it.
"""

import sys

from qcuegraph.graph.page import Page

PAGE_BYTES = 30_000  # whatever is on it, with its compact plan for every reader
LINE_BYTES = 2800  # mostly the ranker's vectors and neighbourhoods
MARK_BYTES = 600
DISTINCT_WORD_BYTES = 500
VECTOR_BYTES = 512  # for each of those that is not a number
COMPOUND_BYTES = 1024  # for the vectors of its two parts. Any word that is long enough may be one
MIN_COMPOUND_LETTERS = 8
WORD_BYTES = 100  # each time that it stands on the page
CELL_BYTES = 70  # of a table, even an empty one
SECTION_LABEL_BYTES = 50  # for each row that stands under it
SPAN_BYTES = 130  # of the layout

# The room for the cuttings that questions leave behind. More spares later questions the work of cutting them again.
MIN_CUTTING_ROOM_BYTES, MAX_CUTTING_ROOM_BYTES = 30_000, 4_000_000
CUTTING_ROOM_BYTES_PER_LINE = 2000  # a few questions about a dense table leave 1,300


def memory_in_use(page: Page) -> int:
    """In bytes. It errs on the high side."""
    rows = [row for table in page.structure.tables for row in table.rows]
    bands = page.layout.bands if page.layout else []
    return (
        PAGE_BYTES
        + LINE_BYTES * len(page)
        + MARK_BYTES * (len(page.boxes) - len(page))
        + page.marks_beside.nbytes
        + sum(map(sys.getsizeof, page.texts))
        + 3 * sys.getsizeof(page.vocabulary.joined)  # together, as words, and as stems
        + DISTINCT_WORD_BYTES * len(page.vocabulary.words)
        + VECTOR_BYTES * sum(not word[:1].isdigit() for word in page.vocabulary.words)
        + COMPOUND_BYTES * sum(len(word) >= MIN_COMPOUND_LETTERS and word.isalpha() for word in page.vocabulary.words)
        + WORD_BYTES * len(page.word_ids)
        + sum(CELL_BYTES * len(row.cells) + SECTION_LABEL_BYTES * len(row.section) for row in rows)
        + SPAN_BYTES * sum(len(band.rows) + len(band.columns) for band in bands)
        + room_for_cuttings(page)
    )


def room_for_cuttings(page: Page) -> int:
    """In bytes."""
    return min(MIN_CUTTING_ROOM_BYTES + CUTTING_ROOM_BYTES_PER_LINE * len(page), MAX_CUTTING_ROOM_BYTES)
