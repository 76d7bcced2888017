"""Ten scans beside stock EasyOCR. Needs the `easyocr` extra and its weights."""

import easyocr

from benchmarks.ingest import compared
from benchmarks.timing import files_of
from tests.support.servers import Server


def run(data):
    stock = easyocr.Reader(["en"], gpu=False, verbose=False)
    with Server(workers=2) as server:
        yield from compared(
            data / "docvqa",
            files_of(data / "docvqa", 10),
            server,
            "stock EasyOCR",
            lambda file: stock.readtext(file, detail=0),
        )
