"""What the compact page keeps and costs, at the default profile. Stock RapidOCR reads each page three times."""

import io
import re
from collections import Counter
from statistics import fmean

from PIL import Image

from benchmarks.timing import files_of
from qcuegraph.extraction.images import ImageFile
from qcuegraph.layout.measure import measure_layout
from qcuegraph.views.compact import plan_compact
from qcuegraph.views.draw_compact import render_compact
from qcuegraph.views.profiles import Profiles
from tests.support.pages import saved

CONTROL_SCALE = 0.9  # a page that is only resized shows how much OCR disagrees with itself
POOR = 0.9


def stock_reader():
    from rapidocr import RapidOCR

    stock = RapidOCR(params={"Global.log_level": "error"})
    return lambda data: stock(Image.open(io.BytesIO(data)).convert("RGB")).txts or []


def words_in(lines):
    return Counter(re.findall(r"\w+", " ".join(lines).lower()))


def measure_page(data, read):
    """The shares of its words that are read again on the compact page and on the control, and its share of tokens."""
    image, profile = ImageFile(data, 10**9).pixels(1), Profiles().default
    plan = plan_compact(measure_layout(image), profile)
    control = image.resize([int(CONTROL_SCALE * side) for side in image.size], Image.Resampling.LANCZOS)
    original = words_in(read(data))
    shares = [
        (original & words_in(read(other))).total() / original.total()
        for other in (render_compact(image, plan).data, saved(control, compress_level=1))
    ]
    return *shares, plan.tokens / profile.tokens(*image.size)


def run(data):
    read, every_page = stock_reader(), []
    for name in "business", "tables", "docvqa", "sroie":
        pages = {file: measure_page(content, read) for file, content in files_of(data / name).items()}
        every_page += pages.values()
        kept, control, tokens = map(fmean, zip(*pages.values(), strict=True))
        poor = [file for file, (share, _, _) in pages.items() if share < POOR]
        yield f"words read again, {name}", f"{kept:.3f} for {tokens:.2f} of the tokens; poor: {poor}", f"{control:.3f}"
    kept, control, tokens = map(fmean, zip(*every_page, strict=True))
    yield f"all {len(every_page)} pages", f"{kept:.3f} for {tokens:.2f} of the tokens", f"only resized {control:.3f}"
