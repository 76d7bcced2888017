"""A page's upright pixels, which are kept with its document so that its later views need not draw it again."""

from qcuegraph.extraction.pages import open_page
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.ingest.documents import DerivedKey, Document
from qcuegraph.views.tiled import PageImage, held, is_in_memory


def pixels_key(document: Document, page_number: int, zoom: int = 1) -> DerivedKey:
    return DerivedKey(document.key, f"pixels:{zoom}:{page_number}")


def pixels_to_keep(source: Source, extraction: ExtractionSettings, page_number: int, zoom: int = 1) -> PageImage:
    """A page as a viewer shows it, which outlasts its file. A PDF's is sparse, unless it is large."""
    with open_page(source, extraction, page_number, zoom, may_be_sparse=True) as image:
        return image if is_in_memory(image) else held(image)
