"""Checks the lines of a caller's own OCR, and sorts them by page. A long list takes seconds, so workers do this."""

from collections import defaultdict
from collections.abc import Iterable

from pydantic import ValidationError

from qcuegraph.errors import InvalidRequest, TooLarge
from qcuegraph.json_size import has_more_values
from qcuegraph.schemas import MAX_LINES, SuppliedLine, SuppliedLines, describe_faults

MAX_LINES_IN_FILE = 250_000
VALUES_PER_LINE = 8  # the line, its text, its page, its box and the box's four numbers


def check_lines(json: bytes, page_count: int) -> None:
    """Raises for lines that are malformed, past a limit, or on a page that the file lacks."""
    last_page = max(_by_page(json), default=1)
    if last_page > page_count:
        raise InvalidRequest(f"lines: a line is on page {last_page}, but the file has {page_count}.")


def split_by_page(json: bytes) -> dict[int, bytes]:
    """Each page's lines as JSON, so that whoever reads a few pages need not parse them all."""
    return {number: SuppliedLines.dump_json(lines) for number, lines in _by_page(json).items()}


def join_pages(lists: Iterable[bytes]) -> bytes:
    """One JSON list from some that `split_by_page` gave."""
    return b"[%b]" % b",".join(json[1:-1] for json in lists)


def _by_page(json: bytes) -> dict[int, list[SuppliedLine]]:
    if has_more_values(json, MAX_LINES_IN_FILE * VALUES_PER_LINE):
        raise TooLarge(
            f"lines: a file may have {MAX_LINES_IN_FILE} lines. "
            "Split the file, or leave out fields other than `text`, `box` and `page`."
        )
    try:
        lines = SuppliedLines.validate_json(json)
    except ValidationError as error:
        faults = describe_faults(error)
        raise InvalidRequest(f"lines: {faults}. Send a JSON list of `text`, `box` and `page`.") from None
    pages = defaultdict(list)
    for line in lines:
        pages[line.page].append(line)
        if len(pages[line.page]) > MAX_LINES:
            raise TooLarge(f"lines: page {line.page} has more than {MAX_LINES} lines. Split it.")
    return pages
