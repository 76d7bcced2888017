"""Turns a request's files into compact pages. This runs in worker processes, and OpenCV loads inside its functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from qcuegraph.errors import UnsupportedFile
from qcuegraph.extraction.images import ImageFile
from qcuegraph.extraction.pages import count_pages, open_pdf
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.draw import View
from qcuegraph.views.draw_compact import render_compact
from qcuegraph.views.pixels import grey_if_colourless
from qcuegraph.views.profiles import Profile
from qcuegraph.views.tiled import PageImage, is_in_memory, tiles_of

if TYPE_CHECKING:
    from qcuegraph.extraction.pdf.page import PdfPage

BYTES_PER_TOKEN = 4  # of text in UTF-8. Figures and other scripts cost more, so a saving is understated
# The picture that a reader makes of a PDF's page. Its size is not published, and about this much was measured. To price
# it as an image at 200 dpi would claim savings that are not there.
MAX_PDF_PICTURE_TOKENS = 1600
MAX_SHARE_WITHOUT_TEXT = 0.1  # of a PDF's pages
BLANK_PAGE_REDUCTION = 16  # times, along each side


@dataclass(frozen=True)
class PageView:
    """What the reader gets in place of a page: the compact page, or a focused view."""

    view: View
    long_px: int
    tokens: int  # of the view, and of the text with it
    is_legible: bool
    text: str = ""  # a PDF's own, where the view alone would give the reader less than the PDF did


@dataclass(frozen=True)
class Compaction:
    """What a file costs as it is, and its compact pages if they were made."""

    original_tokens: int | None = None  # None where that cannot be told
    original_long_px: int = 0  # of an image
    pages: list[PageView] = field(default_factory=list)
    page_count: int = 0  # of a PDF
    page_numbers: Sequence[int] = ()  # of its `pages`, which need not be all of them
    is_photo: bool = False
    error_code: str | None = None  # why it could not be read

    @property
    def tokens(self) -> int:
        return sum(page.tokens for page in self.pages)

    @property
    def lacks_pages(self) -> bool:
        return len(self.page_numbers) < self.page_count

    @property
    def encoded_bytes(self) -> int:
        """About what its pages take in a request."""
        return sum(page.view.encoded_bytes + len(page.text.encode()) for page in self.pages)

    @property
    def memory_bytes(self) -> int:
        """About what its pages take in a cache, where they are not base64."""
        return sum(len(page.view.data) + len(page.text.encode()) for page in self.pages)


def warm_up() -> None:
    """Loads what the first page would otherwise wait for."""
    import qcuegraph.layout.measure  # noqa: F401


def is_large_image(source: Source, extraction: ExtractionSettings) -> bool:
    return ImageFile(source.data, extraction.max_pixels).is_large


def price_image(source: Source, extraction: ExtractionSettings, profile: Profile) -> Compaction:
    size = ImageFile(source.data, extraction.max_pixels).size
    return Compaction(profile.tokens(*size), max(size))


def compact_image(source: Source, extraction: ExtractionSettings, profile: Profile, budget: int | None) -> Compaction:
    from qcuegraph.layout.measure import measure_layout

    file = ImageFile(source.data, extraction.max_pixels)
    if len(file) > 1:
        raise UnsupportedFile("An image part has several pages.")
    image = file.page(1)
    layout = measure_layout(image)
    priced = Compaction(profile.tokens(*image.size), max(image.size))
    if layout.letter_px is None:
        return replace(priced, is_photo=True)
    plan = plan_compact(layout, profile, budget)
    return replace(priced, pages=[PageView(render_compact(image, plan), max(plan.size), plan.tokens, plan.legible)])


def price_pdf(source: Source, extraction: ExtractionSettings, profile: Profile) -> Compaction:
    """For a reader that charges for each page's text and for a picture of it."""
    tokens = 0
    with open_pdf(source, extraction) as pdf:
        for number in range(1, len(pdf) + 1):
            with pdf.page(number) as page:
                picture_tokens = min(profile.tokens(page.frame.width, page.frame.height), MAX_PDF_PICTURE_TOKENS)
                tokens += picture_tokens + text_tokens(page.stored_text())
    return Compaction(tokens)


def count_pages_if_born_digital(source: Source, extraction: ExtractionSettings) -> int:
    """0 for a PDF with many pages that lack text of their own, whose OCR would take too long."""
    count, without_text = count_pages(source, extraction), 0
    with open_pdf(source, extraction) as pdf:
        for number in range(1, count + 1):
            with pdf.page(number) as page:
                without_text += not page.stored_text().strip()
    return count if without_text <= MAX_SHARE_WITHOUT_TEXT * count else 0


def compact_pdf_pages(
    source: Source, extraction: ExtractionSettings, profile: Profile, budget: int | None, numbers: Sequence[int]
) -> list[PageView]:
    """`budget` is for each page."""
    pages = []
    with open_pdf(source, extraction) as pdf:
        for number in numbers:
            with pdf.page(number) as page:
                pages.append(_compact_pdf_page(page, profile, budget))
    return pages


def _compact_pdf_page(page: "PdfPage", profile: Profile, budget: int | None) -> PageView:
    from qcuegraph.layout.measure import measure_layout

    image = grey_if_colourless(page.image(may_be_sparse=True))
    if not is_in_memory(image) and all(grey_if_colourless(tile).mode == "L" for tile in tiles_of(image)):
        image = image.convert("L")
    if _is_blank(image):  # it has no text to size it by, and would go out at its full size
        image = image.reduce(BLANK_PAGE_REDUCTION)
    layout = measure_layout(image)
    reads_pdfs = profile.pdf_parts == "text_and_picture"
    if reads_pdfs and layout.letter_px is None:  # such a page gets what the reader would have made of it
        budget = min(budget or MAX_PDF_PICTURE_TOKENS, MAX_PDF_PICTURE_TOKENS)
    plan = plan_compact(layout, profile, budget, is_from_pdf=True)

    is_enough = bool(layout.letter_px and (plan.legible or budget))
    text = _text_to_send(page, reads_pdfs=reads_pdfs, is_picture_enough=is_enough)
    view = render_compact(image, plan, is_from_pdf=True)
    return PageView(view, max(plan.size), plan.tokens + text_tokens(text), plan.legible, text)


def _is_blank(image: PageImage) -> bool:
    corner = image.crop((0, 0, 1, 1)).getpixel((0, 0))
    return all(tile.getcolors(maxcolors=1) == [(tile.width * tile.height, corner)] for tile in tiles_of(image))


def _text_to_send(page: "PdfPage", *, reads_pdfs: bool, is_picture_enough: bool) -> str:
    """A page's text, less what the page hides, for a reader that would have had it and may need it.

    Any other reader has only the picture, which must then have every word.
    """
    from qcuegraph.extraction.pdf.letters import read_letters
    from qcuegraph.extraction.pdf.lines import join_into_lines
    from qcuegraph.extraction.pdf.text_layer import find_undrawable, sort_letters

    is_wanted = reads_pdfs and not is_picture_enough
    if not is_wanted and not page.may_lack_letters():
        return ""
    letters = read_letters(page)
    if not is_wanted and not find_undrawable(letters).any():
        return ""
    layer = sort_letters(page, letters)
    if not reads_pdfs:
        layer.require_fonts(max_undrawable_share=0)
    if not is_wanted and not layer.undrawable:
        return ""
    words = sorted(layer.seen + layer.on_scan + layer.undrawable, key=lambda word: word.letters[0])
    return "\n".join(join_into_lines(page.frame, words).texts)


def text_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN
