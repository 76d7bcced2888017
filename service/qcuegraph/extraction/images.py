"""Image files to pixels as a viewer shows them. OCR and the reader both get their pixels from here."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from qcuegraph.errors import DamagedFile, TooLarge, UnsupportedFile

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "AVIF", "GIF", "BMP")  # that Pillow opens. HEIF has a decoder of its own
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"GIF87a", b"GIF89a")
_BRANDS = (b"ftyphei", b"ftypmif1", b"ftypavi")
_SUBFILE_TYPE, _IS_PREVIEW = 254, 1  # a TIFF tag, and its bit for a thumbnail
_ORIENTATION, _SIDEWAYS_ORIENTATIONS = 274, (5, 6, 7, 8)  # an EXIF tag, and its values that swap width and height

MIN_PIXEL_ASPECT = 1.02  # pixels nearer to square than this are left as they are
MAX_PIXEL_ASPECT = 4.5  # a fax's coarsest mode is 408 by 98 dpi; more than that is a faulty header

# For the backdrop of a transparent image. Levels are out of 255.
MIN_DRAWN_OPACITY = 128
MIN_LIGHT_LEVEL, MAX_DARK_LEVEL = 200, 100
MAX_DRAWN_SHARE = 0.5  # of its pixels, for it to count as mostly clear
MIN_LIGHT_SHARE = 0.5  # of what is drawn, for it to need a dark backdrop
MAX_DARK_ON_BLACK = 0.02  # dark ink over light ink, up to which a black backdrop hides nothing that matters


class ImageFile:
    """A TIFF has a page for each full-size frame. Other formats show their first frame."""

    def __init__(self, data: bytes, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        with _as_file_errors():
            self._image = _open(data)
            self._frames = self._tiff_pages() if self._image.format == "TIFF" else [self._image.tell()]
            self._check_size()

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def size(self) -> tuple[int, int]:
        """Of the page in hand as a viewer shows it. Only a PNG is decoded for this, since its EXIF may come last."""
        with _as_file_errors():
            size = self._square_size()
            return size[::-1] if self._image.format != "TIFF" and self._is_sideways() else size  # a TIFF's is rotated

    def pixels(self, number: int) -> Image.Image:
        """Page `number`, counted from 1, in mode L or RGB."""
        with _as_file_errors():
            self._image.seek(self._frames[number - 1])
            size = self.size
            ImageOps.exif_transpose(self._image, in_place=True)
            image = _flatten(self._image)
            return image if size == image.size else image.resize(size, Image.Resampling.BICUBIC)

    def _is_sideways(self) -> bool:
        return self._image.getexif().get(_ORIENTATION) in _SIDEWAYS_ORIENTATIONS

    def _tiff_pages(self) -> list[int]:
        frames = []
        for frame in range(self._image.n_frames):  # type: ignore[attr-defined]
            self._image.seek(frame)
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


def _flatten(image: Image.Image) -> Image.Image:
    """The image in mode L or RGB, without transparency."""
    if image.mode.startswith(("I", "F")):  # 10, 12 and 16 bits all come in these modes, so the brightest sets white
        levels = np.asarray(image, np.float32)
        image = Image.fromarray((levels.clip(0) * (255 / max(float(levels.max()), 1))).round().astype(np.uint8))
    plain = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if not image.has_transparency_data:
        return image.convert(plain) if image.mode != plain else image
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    backed = Image.new(plain, image.size, _backdrop(image, alpha))
    backed.paste(image.convert(plain), mask=alpha)
    return backed


def _backdrop(image: Image.Image, alpha: Image.Image) -> str:
    """White, unless the image is mostly clear and what is drawn on it is light."""
    is_drawn = alpha.point(lambda opacity: 255 * (opacity >= MIN_DRAWN_OPACITY))
    pixels_by_level = image.convert("L").histogram(mask=is_drawn)
    drawn = sum(pixels_by_level)
    light, dark = sum(pixels_by_level[MIN_LIGHT_LEVEL:]), sum(pixels_by_level[:MAX_DARK_LEVEL])
    if drawn > MAX_DRAWN_SHARE * image.width * image.height or light < MIN_LIGHT_SHARE * drawn:
        return "white"
    return "black" if dark < MAX_DARK_ON_BLACK * light else "gray"  # grey shows light and dark ink alike
