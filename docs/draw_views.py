"""Draws the manual's pictures of the sample's views: python docs/draw_views.py docs"""

import io
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import qcuegraph
from qcuegraph.local import Local

SAMPLE = Path(qcuegraph.__file__).parent / "api" / "inspector" / "sample.png"
QUESTION = "What is the balance due?"
MARGIN_PX, CAPTION_PX, FONT_PX = 30, 80, 26


def side_by_side(pictures):
    """Each is a caption and an image. The first, which is the page, is shrunk to the height of the second."""
    font, height = ImageFont.load_default(FONT_PX), pictures[1][1].height
    sheet = Image.new("L", (4 * height, height + CAPTION_PX + 2 * MARGIN_PX), "gainsboro")
    pen, left = ImageDraw.Draw(sheet), MARGIN_PX
    for caption, image in pictures:
        image.thumbnail((sheet.width, height), Image.Resampling.LANCZOS)
        pen.text((left, MARGIN_PX), caption, "black", font)
        sheet.paste(image, (left, MARGIN_PX + CAPTION_PX))
        left = max(left + image.width, pen.textbbox((left, 0), caption, font)[2]) + MARGIN_PX
    return sheet.crop((0, 0, left, sheet.height))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with Local() as local:

        def view_for(question, **options):
            return Image.open(io.BytesIO(local.render(SAMPLE, question, **options)))

        compact, focused = local.observe(SAMPLE, QUESTION, view="compact").view, local.observe(SAMPLE, QUESTION).view
        pictures = [
            (f"The page: {compact.page_tokens:,} tokens\n(shown smaller here)", Image.open(SAMPLE)),
            (f"Compact: {compact.tokens:,} tokens\nfor any request", view_for(QUESTION, view="compact")),
            (f'Focused: {focused.tokens:,} tokens\nfor "{QUESTION}"', view_for(QUESTION)),
        ]
        view_for("invoice number & balance due", view="packed", gate=False).save(folder / "focused.png", optimize=True)
    side_by_side(pictures).save(folder / "views.png", optimize=True)
