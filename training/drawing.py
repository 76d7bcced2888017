"""Draws the written documents in a browser, and reads them as the service would.

A file in `documents/` holds several. Each is a line `=== name language`, its HTML, a line `---`, and its questions:

    How many elbows? | 12 | Copper elbow ;; Qty
    When is payment due? | ABSENT

After a question come its values, then the context that a careful reader needs. Both are text of the page.
"""

import hashlib
import math
import pickle
import random
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qcuegraph.extraction.pages import extract_pages, page_layout
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.boxes import Box, area, intersection, union
from qcuegraph.graph.page import ExtractedPage, Page
from qcuegraph.settings import Settings

FOLDER = Path(__file__).parent
STYLE_SHEET = FOLDER / "style.css"
WIDTH_PX, MIN_HEIGHT_PX = 820, 1060  # CSS pixels, of which an inch has 96
PDF_SCALE = 200 / 96
SCAN_SCALES = (1.4, 1.9)
OFF_LINE_COST = 6  # times the lesser of the two offsets between a value and a label, so that one in line is preferred
MAX_OCCURRENCES = 30
MIN_DISTINCTIVE_CHARACTERS = 6  # a shorter value, such as 12.50, may be printed twice by chance
MIN_SHARED_AREA = 0.4  # of the smaller of a label's box and a line's, for the line to hold the label

Place = list[Box]


@dataclass(frozen=True)
class WrittenQuestion:
    """A question, with where its labels were drawn. With no values, the page does not say."""

    text: str
    values: list[Place]
    context: list[Place]
    repeats: list[Place]  # other places that print its one value


@dataclass(frozen=True)
class DrawnDocument:
    name: str
    page: ExtractedPage
    questions: list[WrittenQuestion]


def nodes_at(page: Page, place: Place) -> list[int]:
    """The lines that hold a label."""

    def holds(line: Box, label: Box) -> bool:
        return area(intersection(line, label)) > MIN_SHARED_AREA * min(area(line), area(label))

    return [node for node in range(len(page)) if any(holds(page.box_of[node], box) for box in place)]


def written_documents() -> Iterator[tuple[str, str, list[str]]]:
    """The name, the HTML and the lines of questions of each."""
    for path in sorted((FOLDER / "documents").glob("*.txt")):
        for section in re.split(r"^=== ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            title, _, rest = section.partition("\n")
            html, _, questions = rest.partition("\n---\n")
            yield f"{path.stem}/{title}", html, list(filter(str.strip, questions.splitlines()))


def draw_documents(cache: Path, styles: range) -> Iterator[DrawnDocument]:
    """Each document in each style. An even style is a scan that OCR reads, and an odd one a PDF with its text.

    One is drawn again only if it, the style sheet, or what extraction makes of a file has changed.
    """
    from playwright.sync_api import sync_playwright

    cache.mkdir(parents=True, exist_ok=True)
    made_with = STYLE_SHEET.read_text(), ExtractionSettings.from_settings(Settings()).fingerprint
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for style in styles:
            for name, html, questions in written_documents():
                path = cache / hashlib.sha256(repr((style, html, questions, made_with)).encode()).hexdigest()
                if not path.exists():
                    path.write_bytes(pickle.dumps(_draw(browser, name, html, questions, style)))
                yield pickle.loads(path.read_bytes())


def _draw(browser: Any, name: str, html: str, questions: list[str], style: int) -> DrawnDocument:
    chance, is_scan = random.Random(f"{name} {style}"), style % 2 == 0
    scale = chance.uniform(*SCAN_SCALES) if is_scan else PDF_SCALE
    viewport = {"width": WIDTH_PX, "height": MIN_HEIGHT_PX}
    with browser.new_context(viewport=viewport, device_scale_factor=scale, offline=True) as context:
        tab = context.new_page()
        sheet = STYLE_SHEET.read_text()
        tab.set_content(f"<!doctype html><style>:root {{{_variables(chance)}}} {sheet}</style><body>{html}")
        located = [_located(tab, line, scale) for line in questions]
        width, height = tab.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        size = {"width": f"{width}px", "height": f"{height + WIDTH_PX // 10}px"}
        source = Source(tab.screenshot(full_page=True) if is_scan else tab.pdf(**size, print_background=True))
    extraction = ExtractionSettings.from_settings(Settings())
    page = next(extract_pages(source, extraction, [1], threads=1))
    if page.layout is None:
        page = replace(page, layout=page_layout(source, extraction, 1, page.frame))
    return DrawnDocument(name, page, [question for question in located if question])


def _variables(chance: random.Random) -> str:
    choices = {
        "font": ["Liberation Sans", "Liberation Sans", "Liberation Serif", "Liberation Sans Narrow", "DejaVu Sans"],
        "size": ["12px", "13px", "14px"],
        "leading": ["1.15", "1.25", "1.45"],
        "space": ["8px", "14px", "24px"],
        "padding": ["1px", "3px", "6px"],
        "justify": ["start", "justify"],
        "cell-align": ["top", "top", "middle", "bottom"],
        "head-shade": ["transparent", "transparent", "#dde3ea"],
        "rule": ["black", "#777", "#bbb"],
    }
    return "".join(f"--{name}: {chance.choice(values)};" for name, values in choices.items())


def _located(tab: Any, line: str, scale: float) -> WrittenQuestion | None:
    """None where a label is not on the page."""
    text, values, *context = line.split(" | ")
    if values.strip() == "ABSENT":
        return WrittenQuestion(text, [], [], [])
    value_count = values.count(" ;; ") + 1
    found = tab.evaluate((FOLDER / "find_labels.js").read_text(), " ;; ".join([values, *context]).split(" ;; "))
    if not all(found):
        return None
    occurrences = [[[_scaled(box, scale) for box in place] for place in places[:MAX_OCCURRENCES]] for places in found]
    value_places, context_places = occurrences[:value_count], occurrences[value_count:]

    def cost(place: Place) -> float:
        """How far a value is from its two nearest labels, which are its own where there are several values."""
        return sum(sorted(min(_distance(place, other) for other in places) for places in context_places)[:2])

    chosen = [min(places, key=lambda place: (len(place), cost(place))) for places in value_places]
    labels = [
        min(places, key=lambda place: min(_distance(value, place) for value in chosen)) for places in context_places
    ]
    is_distinctive = value_count == 1 and len(values) >= MIN_DISTINCTIVE_CHARACTERS and " ... " not in values
    repeats = [place for place in value_places[0] if place != chosen[0]] if is_distinctive else []
    return WrittenQuestion(text, chosen, labels, repeats)


def _scaled(box: list[float], scale: float) -> Box:
    left, top, right, bottom = (round(side * scale) for side in box)
    return left, top, right, bottom


def _distance(value: Place, label: Place) -> float:
    """A label is seldom under its value."""
    (left, top, right, _), (label_left, label_top, label_right, label_bottom) = union(value), union(label)
    across = max(0, label_left - right, left - label_right)
    down = max(0, top - label_bottom, OFF_LINE_COST * (label_top - top))
    return math.sqrt(max(across, down) + OFF_LINE_COST * min(across, down))
