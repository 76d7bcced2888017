"""Draws the sample beside its compact page, and a focused view: python docs/draw_views.py docs"""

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
        focused = local.render(SAMPLE, "invoice number & balance due", view="packed", gate=False)
    Image.open(io.BytesIO(focused)).save(Path(sys.argv[1], "focused.png"), optimize=True)
    page = Image.open(SAMPLE)
    both = Image.new("L", (page.width + MARGIN_PX + compact.width, page.height), "gainsboro")
    both.paste(page), both.paste(compact, (page.width + MARGIN_PX, 0))
    ImageOps.expand(both, MARGIN_PX, "gainsboro").reduce(2).save(Path(sys.argv[1], "compact.png"), optimize=True)
