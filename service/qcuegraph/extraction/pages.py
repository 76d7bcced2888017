"""What is asked of a file: how many pages it has, a page's pixels, and its pages' graphs.

The HTTP process imports this module to name its functions, so OpenCV, onnxruntime and PDFium load inside them.
"""

import gc
import io
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PIL import Image

from qcuegraph.errors import InvalidRequest, TooLarge
from qcuegraph.extraction.images import ImageFile
from qcuegraph.extraction.large_pages import is_large, is_read_in_grey, overview, pixels_for_ocr
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.boxes import Frame, as_quads, enclose
from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.index import IndexedPage
from qcuegraph.graph.layout import Layout
from qcuegraph.graph.page import ExtractedPage, build_page
from qcuegraph.graph.skim import Skimmer
from qcuegraph.schemas import MAX_LINES, SuppliedLine, SuppliedLines
from qcuegraph.views.draw import stand_upright
from qcuegraph.views.tiled import PageImage

if TYPE_CHECKING:
    from qcuegraph.extraction.ocr import Ocr
    from qcuegraph.extraction.pdf.file import PdfFile
    from qcuegraph.extraction.pdf.proofreading import Proofreader

TIME_SLICE_S = 1.0  # a long document gives its worker up this often, so that a short one never waits long
SKIMMING_SLICE_S = 0.7 * TIME_SLICE_S  # for taking pages' text. Finding its terms takes the rest
MAX_SUPPLIED_REACH = 1.02  # of the page's sides, to which a caller's box may run, for rounding
MIN_INK_CONTRAST = 20  # levels between ink and paper
MAX_MEASURED_PDF_PAGES = 4  # most pages of a longer PDF are never shown, so their layouts wait until they are wanted
DOCUMENTS_IN_HAND = 4  # that a worker takes turns at
WARM_UP_PAGE_SIZE = (64, 64)

Result = TypeVar("Result")


def count_pages(source: Source, extraction: ExtractionSettings) -> int:
    """Counts from the header alone, and refuses a file that is unsupported or past a limit."""
    if source.is_pdf:
        with open_pdf(source, extraction) as pdf:
            pdf.refuse_placeholder()
            count = len(pdf)
    else:
        count = len(ImageFile(source.data, extraction.max_pixels))
    if count > extraction.max_pages:
        raise TooLarge(
            f"The file has {count} pages, past the limit of {extraction.max_pages}. "
            "Split it, or raise QCUEGRAPH_MAX_PAGES."
        )
    return count


@contextmanager
def open_page(
    source: Source, extraction: ExtractionSettings, number: int, zoom: int = 1, *, may_be_sparse: bool = False
) -> Iterator[PageImage]:
    """A PDF page is drawn at `zoom` times 200 dpi, if the pixel limit allows. An image has only its own size.

    A large page comes in tiles. They are never held together, so the limit does not hold back its zoom.
    """
    if not source.is_pdf:
        yield ImageFile(source.data, extraction.max_pixels).page(number)
        return
    with open_pdf(source, extraction) as pdf, pdf.page(number) as page:
        may_zoom = is_large(page.frame, is_pdf=True) or page.frame.area * zoom**2 <= extraction.max_pixels
        yield page.image(zoom if may_zoom else 1, may_be_sparse=may_be_sparse)


def page_layout(source: Source, extraction: ExtractionSettings, number: int, frame: Frame) -> Layout:
    """The layout of a page whose graph has none."""
    with open_page(source, extraction, number) as image:
        return _measure_upright(image, frame)


def read_pages(
    source: Source,
    extraction: ExtractionSettings,
    numbers: Sequence[int],
    threads: int,
    time_slice_s: float = TIME_SLICE_S,
) -> list[bytes]:
    """The encoded graphs of as many of the pages as fit in one time slice, and at least the first."""
    return _first_within(time_slice_s, map(_encoded_graph, extract_pages(source, extraction, numbers, threads)))


def skim_pages(
    source: Source, extraction: ExtractionSettings, numbers: Sequence[int], threads: int
) -> list[IndexedPage | None]:
    """The same for the skims of a PDF's pages. None stands for a page that cannot be skimmed."""
    from qcuegraph.extraction.pdf.skimming import PdfSkimmer

    with open_pdf(source, extraction) as pdf:
        texts = _first_within(SKIMMING_SLICE_S, map(PdfSkimmer(pdf, _load_ocr(extraction), threads).skim, numbers))
    skimmer = Skimmer()  # only afterwards, since PDFium would push its words out of the CPU's cache at every page
    return [skimmer.skim(text) if text else None for text in texts]


def _first_within(seconds: float, results: Iterator[Result]) -> list[Result]:
    deadline, found = time.monotonic() + seconds, []
    for result in results:
        found.append(result)
        if time.monotonic() > deadline:
            break
    return found


def _encoded_graph(extracted: ExtractedPage) -> bytes:
    if len(extracted.texts) > MAX_LINES:
        raise TooLarge(f"A page has more than {MAX_LINES} lines. Split it.")
    return encode_page(build_page(extracted))


def extract_pages(
    source: Source, extraction: ExtractionSettings, numbers: Sequence[int], threads: int
) -> Iterator[ExtractedPage]:
    """What is on each of the pages, from a PDF's own text, from the caller's lines or by OCR."""
    extract = _extract_from_pdf if source.is_pdf and not source.lines else _extract_from_pixels
    return extract(source, extraction, numbers, threads)


def warm_up(extraction: ExtractionSettings) -> None:
    """Reads a small blank page, which loads all that a real one needs."""
    import qcuegraph.extraction.pdf.reading
    import qcuegraph.extraction.pdf.skimming  # noqa: F401 - and PDFium with them

    blank = io.BytesIO()
    Image.new("L", WARM_UP_PAGE_SIZE, "white").save(blank, "PNG")
    read_pages(Source(blank.getvalue()), extraction, [1], threads=1)
    gc.collect()
    gc.freeze()  # what is left is never garbage, and each scan of it would stall a page for tens of milliseconds


def _measure_upright(image: PageImage, frame: Frame) -> Layout:
    from qcuegraph.layout.measure import measure_layout

    return measure_layout(stand_upright(image, frame.turned_only))


@cache
def _load_ocr(extraction: ExtractionSettings) -> "Ocr":
    from qcuegraph.extraction.detection import LineDetector
    from qcuegraph.extraction.ocr import Ocr
    from qcuegraph.extraction.recognition import EasyOcr, pp_ocr

    provider = extraction.provider
    recogniser = EasyOcr(provider, extraction.languages) if extraction.engine == "easyocr" else pp_ocr(provider)
    return Ocr(LineDetector(provider, extraction.threads), recogniser)


@lru_cache(maxsize=DOCUMENTS_IN_HAND)
def _proofreader_for(document_id: str, extraction: ExtractionSettings) -> "Proofreader":
    """One for each document, so that its later batches of pages need not check its glyphs again."""
    from qcuegraph.extraction.pdf.proofreading import Proofreader

    return Proofreader(_load_ocr(extraction).recogniser)


def open_pdf(source: Source, extraction: ExtractionSettings) -> "closing[PdfFile]":
    from qcuegraph.extraction.pdf.file import PdfFile

    return closing(PdfFile(source.data, extraction.max_pixels))


def _extract_from_pdf(
    source: Source, extraction: ExtractionSettings, numbers: Sequence[int], threads: int
) -> Iterator[ExtractedPage]:
    from qcuegraph.extraction.pdf.reading import PdfReader

    proofreader = _proofreader_for(source.document_id(), extraction)
    with open_pdf(source, extraction) as pdf:
        reader = PdfReader(pdf, _load_ocr(extraction), proofreader, threads)
        for number in numbers:
            with pdf.page(number) as page:
                extracted = replace(reader.read(number, page), is_from_pdf=True)
                if len(pdf) <= MAX_MEASURED_PDF_PAGES and not is_large(extracted.frame, is_pdf=True):
                    extracted = replace(extracted, layout=_measure_upright(page.image(), extracted.frame))
            yield extracted


def _extract_from_pixels(
    source: Source, extraction: ExtractionSettings, numbers: Sequence[int], threads: int
) -> Iterator[ExtractedPage]:
    """The lines come from OCR, or from the caller."""
    supplied = SuppliedLines.validate_json(source.lines) if source.lines else None
    for number in numbers:
        lines = None if supplied is None else [line for line in supplied if line.page == number]
        yield _extract_page(source, extraction, number, lines, threads)


def _extract_page(
    source: Source, extraction: ExtractionSettings, number: int, supplied: list[SuppliedLine] | None, threads: int
) -> ExtractedPage:
    with open_page(source, extraction, number) as image:
        pixels = pixels_for_ocr(image)
        if not is_read_in_grey(image):
            return _with_ink_and_layout(_find_lines(pixels, supplied, extraction, threads), image, pixels)
    del image  # its colours take more memory than OCR does, so it is decoded again afterwards
    extracted = _find_lines(pixels, supplied, extraction, threads)
    del pixels
    with open_page(source, extraction, number) as image:
        return _with_ink_and_layout(extracted, image, np.asarray(overview(image)))


def _find_lines(
    pixels: np.ndarray, supplied: list[SuppliedLine] | None, extraction: ExtractionSettings, threads: int
) -> ExtractedPage:
    from qcuegraph.extraction.thickness import with_thicknesses

    if supplied is None:
        extracted = _load_ocr(extraction).read(pixels, threads)
    else:
        height, width = pixels.shape[:2]
        extracted = _from_supplied(supplied, Frame(width, height))
        if _lines_miss_the_ink(extracted, pixels):
            extracted = replace(extracted, content="unreadable")
    return with_thicknesses(pixels, extracted)


def _with_ink_and_layout(page: ExtractedPage, image: PageImage, colours: np.ndarray) -> ExtractedPage:
    """`colours` is the image at any size."""
    from qcuegraph.extraction.content import with_ink
    from qcuegraph.extraction.ink import find_ink

    return replace(with_ink(page, find_ink(colours, page)), layout=_measure_upright(image, page.frame))


def _from_supplied(lines: list[SuppliedLine], frame: Frame) -> ExtractedPage:
    for line in lines:
        _, _, right, bottom = line.box
        if right > frame.width * MAX_SUPPLIED_REACH or bottom > frame.height * MAX_SUPPLIED_REACH:
            raise InvalidRequest(
                f"lines: the box {list(line.box)} lies outside page {line.page}, which is {frame.width} by "
                f"{frame.height} pixels. Give boxes in pixels of the page as shown, a PDF at 200 dpi."
            )
    lines = [line for line in lines if line.text.strip()]
    boxes = np.array([line.box for line in lines], np.float32).reshape(-1, 4)
    return ExtractedPage(frame, [line.text for line in lines], as_quads(boxes))


def _lines_miss_the_ink(page: ExtractedPage, pixels: np.ndarray) -> bool:
    """Whether most lines lie on bare paper though the page has ink, as where a caller's boxes are at another scale."""

    def has_ink(patch: np.ndarray) -> bool:
        return bool(np.ptp(patch, axis=(0, 1)).max() >= MIN_INK_CONTRAST)

    boxes = enclose(page.quads, page.frame.width, page.frame.height).tolist()
    inked = sum(has_ink(pixels[top:bottom, left:right]) for left, top, right, bottom in boxes)
    return 2 * inked < len(boxes) and has_ink(pixels)
