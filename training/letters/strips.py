"""Draws a line as the detector would cut it out of a print, a scan or a fax, and says where each character stands."""

import io
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from random import Random

import cv2
import numpy as np
from fontTools.ttLib import TTFont  # type: ignore[import-untyped]
from PIL import Image, ImageDraw, ImageFont

FONT_PX = 40  # at which a line is drawn, before it is reduced
BASELINE_PX, CANVAS_HEIGHT_PX, LEFT_PX = 80, 128, 40

# A family is a name's start. Each is drawn as often as any other, however many styles it has.
_FAMILY = re.compile(
    r"(DejaVu(Sans|Serif|SansMono)|Liberation(Sans|Serif|Mono|SansNarrow)|Free(Sans|Serif|Mono)|Nimbus(Roman|MonoPS)"
    r"|Noto(Sans|Serif)(CJK|Thai|Hebrew|Arabic|Devanagari|Bengali|Khmer)?|Roboto|OpenSans|Lato|Inter|FiraCode|C059|P052"
    r"|URWGothic|URWBookman|EBGaramond12|ComicNeue|DancingScript|Z003|Kristi|Breip|dkg|OCRB"
    r"|unifont|Courier ?Prime|Hack|Inconsolata|OldStandard|Humor|Rufscript|3270)"
    r"(-(?!.*(Thin|Hair|Black|Heavy)).*|Bold|Italic|Oblique)?\.(ttf|otf|ttc)"
)


@dataclass(frozen=True)
class Strip:
    pixels: np.ndarray
    spans: np.ndarray  # (characters, 2) where each starts and ends, as shares of the strip's width


def font_families(folders: list[Path]) -> list[list[Path]]:
    """The font files of each known family under these folders. With none, no line could be drawn, so it exits."""
    families = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if match := _FAMILY.fullmatch(path.name):
            families[match[1]].append(path)
    if not families:
        raise SystemExit("Name a folder with fonts that training/letters/strips.py lists, such as /usr/share/fonts.")
    return list(families.values())


@cache
def _characters_in(font: Path) -> frozenset[str]:
    return frozenset(map(chr, TTFont(font, fontNumber=0, lazy=True).getBestCmap()))


@lru_cache(maxsize=512)
def _opened(font: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, FONT_PX)


def draw_strip(text: str, families: list[list[Path]], random: Random) -> Strip | None:
    """None if no font has one of its characters. A character that the line's font lacks is drawn in another."""
    fonts = [random.choice(family) for family in random.sample(families, len(families))]
    letters = {character for character in text if character.isalpha()}
    fonts.sort(key=lambda font: not ({"a", "1"} | letters) <= _characters_in(font))
    font_of = {each: next((font for font in fonts if each in _characters_in(font)), None) for each in set(text)}
    canvas = Image.new("L", (FONT_PX * (2 * len(text) + 3), CANVAS_HEIGHT_PX))
    draw, x = ImageDraw.Draw(canvas), float(LEFT_PX)
    spans: list[tuple[float, float]] = []
    spacing = random.choice([0, 0, 0, 0, random.uniform(-2, 2), random.uniform(0, 10)])
    wobble = random.choice([0] * 5 + [1, 2.5])  # of a typewriter or a hand
    is_column = random.random() < 0.3  # Chinese or Japanese that runs down the page is read lying on its side
    for is_joined, run in groupby(text, key=lambda character: unicodedata.bidirectional(character) == "AL"):
        for part in ["".join(run)] if is_joined else list(run):
            if (path := font_of[part[0]]) is None:
                return None
            draw.text((x, BASELINE_PX + random.gauss(0, wobble)), part, 255, _opened(path), "ls")
            if is_column and unicodedata.east_asian_width(part[0]) == "W" and part.isalpha() and part < "\uac00":
                square = round(x), BASELINE_PX - 35, round(x) + FONT_PX, BASELINE_PX - 35 + FONT_PX
                canvas.paste(canvas.crop(square).rotate(90), square)
            width = _opened(path).getlength(part)
            edges = np.linspace(x, x + width, len(part) + 1)
            spans += pairwise(edges)
            x += width + spacing
    if not (ink := canvas.getbbox()):
        return None
    _add_clutter(draw, ink, _opened(fonts[0]), random)
    left, right = ink[0] - random.randint(1, 14), ink[2] + random.randint(1, 14)
    top = min(ink[1], BASELINE_PX - FONT_PX // 2) - random.randint(-2, 13)
    bottom = max(ink[3], BASELINE_PX + 2) + random.randint(-1, 13)
    tilted = canvas.rotate(random.gauss(0, 100 / (right - left + 60)), Image.Resampling.BILINEAR, center=(x / 2, 64))
    pixels = _worn(np.asarray(tilted.crop((left, top, right, bottom))), random)
    return Strip(pixels, (np.array(spans) - left) / (right - left))


def _add_clutter(
    draw: ImageDraw.ImageDraw, ink: tuple[int, int, int, int], font: ImageFont.FreeTypeFont, random: Random
) -> None:
    """Ink that is no letter of the line: rules, its neighbours' tops and tails, specks, and strokes of a pen."""
    left, top, right, bottom = ink
    if random.random() < 0.18:
        y = random.choice([BASELINE_PX + random.randint(-2, 10)] * 5 + [top - 4, top, BASELINE_PX - 12])
        draw.line((0, y, right + LEFT_PX, y + random.randint(-2, 2)), 255, random.randint(1, 4))
    if random.random() < 0.12:
        x = random.choice([left - random.randint(0, 9), right + random.randint(0, 9), random.randint(left, right)])
        draw.line((x, 0, x, CANVAS_HEIGHT_PX), 255, random.randint(1, 4))
    for baseline in top - random.randint(3, 12), bottom + random.randint(28, 38):
        if random.random() < 0.2:
            draw.text((random.randint(-200, 40), baseline), "Shipping by July 19, (Qty) page " * 2, 255, font, "ls")
    for _ in range(random.choice([0] * 6 + [2, 6, 20, 60])):
        draw.circle((random.uniform(left - 9, right + 9), random.uniform(30, 100)), random.uniform(0.5, 2.5), 255)
    if random.random() < 0.07:
        middle = random.uniform(left - 20, right)
        points = [(middle + random.uniform(-25, 25), random.uniform(30, 105)) for _ in range(random.randint(2, 5))]
        draw.line(points, 255, random.randint(2, 4), "curve")


def _as_dots(shade: np.ndarray, random: Random) -> np.ndarray:
    """As a till prints it: on a coarse grid, and with some pins dead."""
    height, width = shade.shape
    grid = max(2, round(width / random.uniform(1.8, 3.2))), round(height / random.uniform(1.6, 3))
    coarse = cv2.resize(shade, grid, interpolation=cv2.INTER_AREA)
    dots = (coarse > random.uniform(0.25, 0.6) * coarse.max()).astype(np.float32)
    dots[:, random.sample(range(grid[0]), int(grid[0] * random.choice([0, 0, 0.04, 0.1])))] = 0
    return np.asarray(cv2.resize(dots, (width, height), interpolation=cv2.INTER_NEAREST))


def _warped(shade: np.ndarray, random: Random, noise: np.random.Generator) -> np.ndarray:
    """No two letters alike, as in handwriting or worn type."""
    height, width = shade.shape
    knots = noise.normal(0, random.uniform(0.7, 2), (4, width // 14 + 2, 2))
    places = np.dstack(np.meshgrid(range(width), range(height))) + cv2.resize(knots, (width, height))
    return cv2.remap(shade, places[..., 0].astype(np.float32), places[..., 1].astype(np.float32), cv2.INTER_LINEAR)


def _worn(ink: np.ndarray, random: Random) -> np.ndarray:
    """From full-size white on black to the strip's pixels."""
    noise = np.random.default_rng(random.getrandbits(32))
    shade: np.ndarray = ink.astype(np.float32) / 255
    if random.random() < 0.15:
        shade = _as_dots(shade, random)
    if random.random() < 0.15:
        shade = _warped(shade, random, noise)
    is_copied = random.random() < 0.35  # its strokes spread or break, as on a copier or a till roll
    if is_copied:
        grain = cv2.GaussianBlur(noise.standard_normal(shade.shape, np.float32), (0, 0), random.uniform(0.8, 3))
        blurred = cv2.GaussianBlur(shade, (0, 0), random.uniform(0.6, 2))
        blurred *= 1 + grain / grain.std() * random.uniform(0, 0.35)
        shade = np.clip((blurred / max(blurred.max() * 0.7, 0.1) - random.uniform(0.15, 0.6)) * 6 + 0.5, 0, 1)
    scale = np.exp(random.uniform(np.log(9), np.log(44))) / FONT_PX
    width = max(2, round(shade.shape[1] * scale * random.choice([1, 1, random.uniform(0.55, 1.25)])))
    shade = cv2.resize(shade, (width, max(6, round(len(shade) * scale))), interpolation=cv2.INTER_AREA)
    if is_copied and random.random() < 0.4:
        shade = (shade > random.uniform(0.3, 0.5)).astype(np.float32)
    if random.random() < 0.5:
        shade = cv2.GaussianBlur(shade, (0, 0), random.uniform(0.3, 0.5 + scale))
    paper, dark = random.choice([(255, 0), (random.uniform(170, 255), random.uniform(0, 110))])
    grey = paper + (dark - paper) * shade + noise.normal(0, random.choice([0, 0, 3, 9]), shade.shape)
    image = Image.fromarray(np.clip(255 - grey if random.random() < 0.08 else grey, 0, 255).astype(np.uint8))
    if random.random() < 0.3:
        image.save(stored := io.BytesIO(), "JPEG", quality=random.randint(30, 90))
        return np.asarray(Image.open(stored))
    return np.asarray(image)
