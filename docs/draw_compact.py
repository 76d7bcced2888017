"""Draws the sample invoice beside its compact page, at one scale: python docs/draw_compact.py docs/compact.png"""

import io
import sys
from pathlib import Path

from PIL import Image, ImageOps

import qcuegraph
from qcuegraph.local import Local

SAMPLE = Path(qcuegraph.__file__).parent / "api" / "inspector" / "sample.png"
MARGIN_PX = 40

if __name__ == "__main__":
    with Local() as local:
        compact = Image.open(io.BytesIO(local.render(SAMPLE, "Transcribe the page.", view="compact")))
    page = Image.open(SAMPLE)
    both = Image.new("L", (page.width + MARGIN_PX + compact.width, page.height), "gainsboro")
    both.paste(page), both.paste(compact, (page.width + MARGIN_PX, 0))
    ImageOps.expand(both, MARGIN_PX, "gainsboro").reduce(2).save(sys.argv[1], optimize=True)
