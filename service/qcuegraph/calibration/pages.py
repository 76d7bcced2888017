"""Draws the pages that a reader is tested on: random amounts and codes, among lines of words."""

import io
import random
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from qcuegraph.views.compact import LETTER_HEIGHT
from qcuegraph.views.draw import View, as_jpeg
from qcuegraph.views.lanczos import REDUCING_GAP
from qcuegraph.views.profiles import Profile
from qcuegraph.views.sizing import size_compact_page
from qcuegraph.views.token_rules import Size

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

PAGE_SIZE = (512, 512)  # one tile for most tiled readers, so that a call is quick and cheap
FONT_SIZES_PX = (44, 36, 28, 24, 20, 16, 14, 12, 10, 8, 7, 6, 5, 4)
PAGES_PER_SIZE = 8  # half are clean and half scan-like; of each, half ask for an amount and half for a code
VALUES_PER_PAGE = 4  # among dozens, a weak reader reads the wrong one, which says nothing about the size

# The layout, in font sizes.
MARGIN = 0.6
LINE_HEIGHT = 1.4
MIN_TEXT_WIDTH = 10.4  # a label and its value
MAX_TEXT_SIDE = 50  # about that of a printed page. At a small font size, the text fills only a corner of the image

# A page is drawn at about the size of 11 point text at 200 dpi, and then shrunk.
ORIGINAL_FONT_PX = 30
MIN_SHRINK = 1.5  # so that large text is resampled too

# A scan.
SCAN_INK, SCAN_PAPER = 45, 238  # shades, of 255
SCAN_NOISE = 10  # standard deviation, in shades
SCAN_BLUR = 0.03  # font sizes
SCAN_SKEW_DEGREES = 0.6  # at most, either way
SCAN_JPEG_QUALITY = 60

# Without those that look like another at any size: O, Q, D and 0; I, L and 1; B and 8; S and 5; Z and 2; G and 6.
CODE_LETTERS = "ACEFHKMNPRTUWXY"
DIGITS = "23456789"

AMOUNT_LABELS = "Freight Labour Storage Postage Deposit Interest Refund Rent".split()
CODE_LABELS = "Invoice Order Account Policy Batch Ticket Permit Serial".split()
FILLER_WORDS = """
the of and to in for with by on as at from all any each our your this that will may shall must be is are been under
before after within goods terms notice delivery supplier customer agreed written period services received office
further provided payment remain property until working days request changes apply subject conditions should please
""".split()


@dataclass(frozen=True)
class CalibrationPage:
    """A page, and the one value on it that the reader is asked for. A weak reader answers only one thing at a time."""

    name: str
    font_px: int
    is_scan: bool
    size: Size
    values: dict[str, str]  # by label
    asked_label: str

    @property
    def question(self) -> str:
        kind = "amount" if self.asked_label in AMOUNT_LABELS else "code"
        return f"What is the {self.asked_label.lower()} {kind}?"

    @property
    def answer(self) -> str:
        return self.values[self.asked_label]


def page_size_for(profile: Profile) -> Size:
    """The size nearest to PAGE_SIZE that this reader takes without resizing it, chosen as a compact page's is."""
    return size_compact_page(PAGE_SIZE, 1, 1, profile, None).canvas_size


def make_pages(font_px: int, size: Size = PAGE_SIZE, count: int = PAGES_PER_SIZE) -> list[CalibrationPage]:
    """The pages for one font size, the same in every run. There are none if the values do not fit in `size`."""
    width, height = _text_size(font_px, size)
    if width < MIN_TEXT_WIDTH or height < VALUES_PER_PAGE * LINE_HEIGHT:
        return []
    pages = []
    for number in range(count):
        name = f"{font_px:02}px-{number}"
        chance = random.Random(name)
        amounts = {label: _amount(chance) for label in chance.sample(AMOUNT_LABELS, VALUES_PER_PAGE // 2)}
        codes = {label: _code(chance) for label in chance.sample(CODE_LABELS, VALUES_PER_PAGE // 2)}
        is_scan, asks_for_amount = number % 2 == 1, number % 4 < 2
        asked_label = chance.choice(list(amounts if asks_for_amount else codes))
        pages.append(CalibrationPage(name, font_px, is_scan, size, amounts | codes, asked_label))
    return pages


def draw_page(page: CalibrationPage) -> View:
    """The image that the reader gets, shrunk and encoded as a real view is."""
    chance = random.Random(f"{page.name} drawn")
    text_width, text_height = _text_size(page.font_px, page.size)
    width, height = (round((side + 2 * MARGIN) * page.font_px) for side in (text_width, text_height))
    shrink = max(MIN_SHRINK, ORIGINAL_FONT_PX / page.font_px)
    large_font_px = page.font_px * shrink
    font = _font(large_font_px)
    ink, paper = (SCAN_INK, SCAN_PAPER) if page.is_scan else (0, 255)

    lines = [f"{label}: {value}" for label, value in page.values.items()]
    while len(lines) < int(text_height / LINE_HEIGHT):
        lines.append(_filler_line(font, text_width * large_font_px, chance))
    chance.shuffle(lines)

    original = Image.new("L", (round(width * shrink), round(height * shrink)), paper)
    for row, line in enumerate(lines):
        position = MARGIN * large_font_px, (MARGIN + row * LINE_HEIGHT) * large_font_px
        ImageDraw.Draw(original).text(position, line, ink, font)
    if page.is_scan:
        original = _scanned(original, large_font_px, chance)

    canvas = Image.new("L", page.size, paper)
    canvas.paste(original.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=REDUCING_GAP))
    return as_jpeg(canvas)


def _text_size(font_px: int, size: Size) -> tuple[float, float]:
    """The width and height that the text takes, in font sizes."""
    width, height = (min(side / font_px - 2 * MARGIN, MAX_TEXT_SIDE) for side in size)
    return width, height


def _amount(chance: random.Random) -> str:
    """No character occurs twice, here or in a code. Readers miscount runs such as 999 at any size."""
    return "{}{},{}{}{}.{}{}".format(*chance.sample(DIGITS, 7))


def _code(chance: random.Random) -> str:
    return "{}{}-{}{}{}{}{}".format(*chance.sample(CODE_LETTERS, 2), *chance.sample(DIGITS, 5))


def _filler_line(font: Font, width_px: float, chance: random.Random) -> str:
    line = ""
    while font.getlength(longer := f"{line} {chance.choice(FILLER_WORDS)}".strip()) <= width_px:
        line = longer
    return line


def _font(font_px: float) -> Font:
    """Pillow's own font, at the size that gives its capitals the height that `font_px` stands for."""
    measured_px = 1000
    _, top, _, bottom = ImageFont.load_default(measured_px).getbbox("H")
    return ImageFont.load_default(font_px * LETTER_HEIGHT * measured_px / (bottom - top))


def _scanned(image: Image.Image, font_px: float, chance: random.Random) -> Image.Image:
    skew = chance.uniform(-SCAN_SKEW_DEGREES, SCAN_SKEW_DEGREES)
    skewed = image.rotate(skew, Image.Resampling.BICUBIC, fillcolor=SCAN_PAPER)
    blurred = np.asarray(skewed.filter(ImageFilter.GaussianBlur(SCAN_BLUR * font_px)))
    noise = np.random.default_rng(chance.getrandbits(32)).normal(0, SCAN_NOISE, blurred.shape)
    file = io.BytesIO()
    Image.fromarray((blurred + noise).clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=SCAN_JPEG_QUALITY)
    return Image.open(file)
