"""Image files to pixels as a viewer shows them. OCR and the reader both get their pixels from here."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from qcuegraph.errors import DamagedFile, TooLarge, UnsupportedFile
from qcuegraph.extraction.png_metadata import png_exif
from qcuegraph.graph.boxes import Box, area, intersection
from qcuegraph.views.tiled import MAX_WHOLE_PIXELS, PageImage, TiledImage, shifted, size_of, tiles_of

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "AVIF", "GIF", "BMP")  # that Pillow opens. HEIF has a decoder of its own
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"GIF87a", b"GIF89a")
_BRANDS = (b"ftyphei", b"ftypmif1", b"ftypavi")
_SUBFILE_TYPE, _IS_PREVIEW = 254, 1  # a TIFF tag, and its bit for a thumbnail
_ORIENTATION, _SIDEWAYS_ORIENTATIONS = 274, (5, 6, 7, 8)  # an EXIF tag, and its values that swap width and height
_TRANSPOSITIONS = {  # that show an image of each orientation as a viewer does
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

MAX_TIFF_FRAMES = 10_000  # the time that Pillow takes to count them grows with their square
MAX_SIDE_PX = 1_000_000  # every row costs memory however short it is, so the limit on pixels is not enough

MIN_PIXEL_ASPECT = 1.02  # pixels nearer to square than this are left as they are
MAX_PIXEL_ASPECT = 4.5  # a fax's coarsest mode is 408 by 98 dpi; more than that is a faulty header

# For the backdrop of a transparent image. Levels are out of 255.
MIN_DRAWN_OPACITY = 128
MIN_LIGHT_LEVEL, MAX_DARK_LEVEL = 200, 100
MAX_DRAWN_SHARE = 0.5  # of its pixels, for it to count as mostly clear
MIN_LIGHT_SHARE = 0.5  # of what is drawn, for it to need a dark backdrop
MAX_DARK_ON_BLACK = 0.02  # dark ink over light ink, up to which a black backdrop hides nothing that matters

HeldOrTiled = TypeVar("HeldOrTiled", Image.Image, TiledImage)


class ImageFile:
    """A TIFF has a page for each full-size frame. Other formats show their first frame."""

    def __init__(self, data: bytes, max_pixels: int) -> None:
        self._data, self._max_pixels = data, max_pixels
        with _as_file_errors():
            self._image = _open(data)
            self._frames = self._tiff_pages() if self._image.format == "TIFF" else [self._image.tell()]
            self._check_size()

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def size(self) -> tuple[int, int]:
        """Of the page in hand as a viewer shows it. A PNG is decoded for this, unless it is large."""
        with _as_file_errors():
            size = self._square_size()
            return size[::-1] if self._image.format != "TIFF" and self._is_sideways() else size  # a TIFF's is rotated

    @property
    def is_large(self) -> bool:
        """Whether the page in hand comes in tiles. This is told from its header."""
        width, height = self._square_size()
        return width * height > MAX_WHOLE_PIXELS

    def pixels(self, number: int) -> Image.Image:
        """Page `number`, counted from 1, in mode L or RGB."""
        with _as_file_errors():
            self._image.seek(self._frames[number - 1])
            size = self.size
            ImageOps.exif_transpose(self._image, in_place=True)
            image = _flatten(self._image)
            return image if size == image.size else image.resize(size, Image.Resampling.BICUBIC)

    def page(self, number: int) -> PageImage:
        """As `pixels`, but a large page is held only as it was decoded, and each tile is converted and turned."""
        with _as_file_errors():
            self._image.seek(self._frames[number - 1])
            if not self.is_large:
                return self.pixels(number)
            size = self.size
            image = _flatten(self._decoded())
            if (transposition := _TRANSPOSITIONS.get(self._orientation())) is not None:
                image = image.transpose(transposition)
            return image if size == image.size else image.scaled(size, Image.Resampling.BICUBIC)

    def _decoded(self) -> TiledImage:
        if self._image.format == "WEBP":
            return _decoded_webp(self._data)
        self._image.load()  # which turns a TIFF, and takes its orientation away
        return TiledImage(self._image.mode, self._image.size, self._image.crop)

    def _orientation(self) -> int:
        is_costly_to_ask = self._image.format == "PNG" and self.is_large
        exif = png_exif(self._data) if is_costly_to_ask else self._image.getexif()
        orientation: int = exif.get(_ORIENTATION, 1)
        return orientation

    def _is_sideways(self) -> bool:
        return self._orientation() in _SIDEWAYS_ORIENTATIONS

    def _tiff_pages(self) -> list[int]:
        frames = []
        for frame, _ in enumerate(ImageSequence.Iterator(self._image)):
            if frame >= MAX_TIFF_FRAMES:
                raise TooLarge(f"The TIFF has more than {MAX_TIFF_FRAMES} pages and thumbnails. Split it.")
            self._check_size()
            if not self._image.tag_v2.get(_SUBFILE_TYPE, 0) & _IS_PREVIEW:  # type: ignore[attr-defined]
                frames.append(frame)
        return frames or [0]

    def _check_size(self) -> None:
        check_pixels(*self._square_size(), self._max_pixels)

    def _square_size(self) -> tuple[int, int]:
        """The size once non-square pixels are stretched along their coarser axis."""
        width, height = self._image.size
        across, down = map(float, self._image.info.get("dpi") or (1, 1))
        if self._image.format == "TIFF" and self._is_sideways():
            across, down = down, across
        if not (across > 0 and down > 0 and MIN_PIXEL_ASPECT < max(across / down, down / across) <= MAX_PIXEL_ASPECT):
            return width, height
        finer = max(across, down)
        return round(width * finer / across), round(height * finer / down)


def check_pixels(width: int, height: int, max_pixels: int) -> None:
    """Raises TooLarge for a page past the limit."""
    if width * height > max_pixels:
        raise TooLarge(
            f"A page is {width} by {height} pixels, past the limit of {max_pixels // 10**6} megapixels. "
            "Send it smaller, or raise QCUEGRAPH_MAX_MEGAPIXELS."
        )
    if max(width, height) > MAX_SIDE_PX:
        raise TooLarge(f"A page is {width} by {height} pixels, past the limit of {MAX_SIDE_PX} a side. Split it.")


def _open(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        if pillow_heif.is_supported(data):  # not registered with Pillow, which would change the whole process
            return pillow_heif.HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
        if data.startswith(_SIGNATURES) or data.startswith(_BRANDS, 4) or data.startswith(b"WEBP", 8):
            raise
        raise UnsupportedFile(
            "This is not a supported file. Send PDF, PNG, JPEG, WebP, TIFF, HEIC, AVIF, GIF or BMP."
        ) from None


def _decoded_webp(data: bytes) -> TiledImage:
    """By OpenCV, since Pillow's decoder holds four copies of the image."""
    import cv2

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("not a whole WebP")
    height, width, channels = pixels.shape
    mode, order = ("RGBA", "BGRA") if channels == len("BGRA") else ("RGB", "BGR")

    def crop(box: Box) -> Image.Image:
        left, top, right, bottom = on_image = intersection(box, (0, 0, width, height))
        if not area(on_image):
            return Image.new(mode, size_of(box))
        part = Image.frombytes(mode, size_of(on_image), pixels[top:bottom, left:right].tobytes(), "raw", order)
        return part.crop(shifted(box, -left, -top))

    return TiledImage(mode, (width, height), crop)


@contextmanager
def _as_file_errors() -> Iterator[None]:
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise TooLarge(
            "A page has more pixels than this program lets Pillow decode. "
            "Send it smaller, or raise PIL.Image.MAX_IMAGE_PIXELS."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, LookupError, struct.error) as error:
        raise DamagedFile("The image is damaged or cut off, and cannot be decoded. Send the whole file.") from error


def _flatten(image: HeldOrTiled) -> HeldOrTiled:
    """The image in mode L or RGB, without transparency. Its white and its backdrop are the same in every tile."""
    is_deep = image.mode.startswith(("I", "F"))  # 10, 12 and 16 bits all come in these, so the brightest sets white
    plain = "L" if is_deep or image.mode in ("1", "L", "LA") else "RGB"
    white = max(1, *(float(np.asarray(tile).max()) for tile in tiles_of(image))) if is_deep else 255
    backdrop = _backdrop(image) if not is_deep and next(tiles_of(image)).has_transparency_data else None

    def flattened(tile: Image.Image) -> Image.Image:
        if is_deep:
            return Image.fromarray((np.asarray(tile, np.float32).clip(0) * (255 / white)).round().astype(np.uint8))
        if backdrop is None:
            return tile.convert(plain) if tile.mode != plain else tile
        tile = _with_alpha(tile)
        backed = Image.new(plain, tile.size, backdrop)
        backed.paste(tile.convert(plain), mask=tile.getchannel("A"))
        return backed

    if isinstance(image, TiledImage):
        return TiledImage(plain, image.size, lambda box: flattened(image.crop(box)))
    return flattened(image)


def _with_alpha(image: Image.Image) -> Image.Image:
    return image if image.mode == "RGBA" else image.convert("RGBA")


def _backdrop(image: PageImage) -> str:
    """White, unless the image is mostly clear and what is drawn on it is light."""
    pixels_by_level = np.zeros(256, np.int64)
    for tile in map(_with_alpha, tiles_of(image)):
        is_drawn = tile.getchannel("A").point(lambda opacity: 255 * (opacity >= MIN_DRAWN_OPACITY))
        pixels_by_level += tile.convert("L").histogram(mask=is_drawn)
    drawn = pixels_by_level.sum()
    light, dark = pixels_by_level[MIN_LIGHT_LEVEL:].sum(), pixels_by_level[:MAX_DARK_LEVEL].sum()
    if drawn > MAX_DRAWN_SHARE * image.width * image.height or light < MIN_LIGHT_SHARE * drawn:
        return "white"
    return "black" if dark < MAX_DARK_ON_BLACK * light else "gray"  # grey shows light and dark ink alike
