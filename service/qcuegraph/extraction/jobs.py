"""The work that extraction does for a document. It runs in a worker, or inline where there is no server."""

import io
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from qcuegraph.errors import InvalidRequest, TooLarge
from qcuegraph.extraction.images import ImageFile
from qcuegraph.extraction.source import Extractor, Source
from qcuegraph.graph.boxes import Frame, corners
from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.page import Sighting, build_page
from qcuegraph.schemas import MAX_LINES, SuppliedLine, SuppliedLines

if TYPE_CHECKING:
    from qcuegraph.extraction.ocr import Ocr
    from qcuegraph.extraction.pdf import PdfFile

# The HTTP process imports this module to name its functions, so OpenCV, onnxruntime and PDFium load inside them.

TURN_S = 1.0  # a long document gives its worker up this often, so that a short one never waits long


def count_pages(source: Source, extractor: Extractor) -> int:
    """Also refuses, from the header alone, a file that is unsupported or past a limit."""
    if not source.is_pdf:
        return extractor.check_pages(len(ImageFile(source.data, extractor.max_pixels)))
    with _open_pdf(source, extractor) as pdf:
        return extractor.check_pages(len(pdf))


def page_pixels(
    source: Source, extractor: Extractor, number: int, zoom: int = 1, rows: int | None = None
) -> Image.Image:
    """A PDF page is drawn at `zoom` times 200 dpi, if the pixel limit allows. An image has only its own size."""
    if not source.is_pdf:
        return ImageFile(source.data, extractor.max_pixels).pixels(number, rows)
    with _open_pdf(source, extractor) as pdf, pdf.page(number) as page:
        return page.pixels(zoom if page.frame.area * zoom**2 <= extractor.max_pixels else 1)


def read_pages(source: Source, extractor: Extractor, numbers: Sequence[int], threads: int) -> list[bytes]:
    """The encoded graphs of as many of the pages as fit in one turn, and at least the first."""
    deadline = time.monotonic() + TURN_S
    pages = []
    for sighting in _sightings(source, extractor, numbers, threads):
        if len(sighting.texts) > MAX_LINES:
            raise TooLarge(f"A page has more than {MAX_LINES} lines. Split it.")
        pages.append(encode_page(build_page(sighting)))
        if time.monotonic() > deadline:
            break
    return pages


def warm_up(extractor: Extractor) -> None:
    """Reads a small blank page, which loads all that a real one needs."""
    blank = io.BytesIO()
    Image.new("L", (64, 64), 255).save(blank, "PNG")
    read_pages(Source(blank.getvalue()), extractor, [1], 1)


@cache
def _load_ocr(extractor: Extractor) -> "Ocr":
    import cv2

    from qcuegraph.extraction.detection import Detector
    from qcuegraph.extraction.ocr import Ocr
    from qcuegraph.extraction.recognition import EasyOcr, PpOcr

    cv2.setNumThreads(1)
    provider = extractor.provider
    recogniser = EasyOcr(provider, extractor.languages) if extractor.engine == "easyocr" else PpOcr(provider)
    return Ocr(Detector(provider, extractor.threads), recogniser)


def _open_pdf(source: Source, extractor: Extractor) -> "closing[PdfFile]":
    from qcuegraph.extraction.pdf import PdfFile

    return closing(PdfFile(source.data, extractor.max_pixels))


def _sightings(source: Source, extractor: Extractor, numbers: Sequence[int], threads: int) -> Iterator[Sighting]:
    from qcuegraph.extraction.ink import find_ink, with_ink
    from qcuegraph.extraction.text_layer import read_pdf_page

    if source.is_pdf and not source.lines:
        with _open_pdf(source, extractor) as pdf:
            for number in numbers:
                with pdf.page(number) as page:
                    sighting = read_pdf_page(page, _load_ocr(extractor), threads)
                yield sighting
        return
    supplied = SuppliedLines.validate_json(source.lines) if source.lines else None
    for number in numbers:
        pixels = np.asarray(page_pixels(source, extractor, number))
        if supplied is None:
            sighting = _load_ocr(extractor).read(pixels, threads)
        else:
            sighting = _as_supplied([line for line in supplied if line.page == number], Frame(*pixels.shape[1::-1]))
        yield with_ink(sighting, find_ink(pixels, sighting))


def _as_supplied(lines: list[SuppliedLine], frame: Frame) -> Sighting:
    for line in lines:
        if line.box[2] > frame.width * 1.02 or line.box[3] > frame.height * 1.02:
            raise InvalidRequest(
                f"lines: the box {list(line.box)} lies outside page {line.page}, which is {frame.width} by "
                f"{frame.height} pixels. Give boxes in pixels of the page as shown, a PDF at 200 dpi."
            )
    lines = [line for line in lines if line.text.strip()]
    boxes = np.array([line.box for line in lines], np.float32).reshape(-1, 4)
    return Sighting(frame, [line.text for line in lines], corners(boxes))
