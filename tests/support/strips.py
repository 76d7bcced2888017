"""Draws one line of text, as the recogniser is given it."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.support.servers import need


def strip_of(text, ink="black", paper="white", *, font_name="DejaVuSans.ttf", font_px=22, width_share=1.0):
    """(h, w, 3) RGB. The test skips if the font is missing."""
    try:
        font = ImageFont.truetype(font_name, font_px)
    except OSError:
        need(program=f"the font {font_name}")
    margin = round(font_px / 4)
    image = Image.new("RGB", (round(font.getlength(text)) + 2 * margin, round(1.44 * font_px)), paper)
    ImageDraw.Draw(image).text((margin, font_px + 2), text, ink, font, "ls")
    return np.asarray(image.resize((round(width_share * image.width), image.height)))
