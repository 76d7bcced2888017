"""A large image comes in tiles, and shows what it would have shown whole."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from qcuegraph import errors
from qcuegraph.extraction import images
from qcuegraph.extraction.images import ImageFile
from tests.support.pages import saved

MAX_PIXELS = 120_000_000
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (20, 2500, 4), np.uint8))  # two tiles wide


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def with_exif_last(png):
    start = png.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(png[start : start + 4])
    return png[:start] + png[end:-12] + png[start:end] + png[-12:]


FILES = {
    "clear": saved(NOISE),
    "palette": saved(NOISE.convert("RGB").quantize(16), transparency=3),
    "16 bits": saved(Image.fromarray(np.tile(np.arange(2500, dtype=np.uint16), (20, 1)))),
    "EXIF last": with_exif_last(saved(NOISE, exif=turned(6))),
    "fax": saved(NOISE.convert("L"), "TIFF", dpi=(200, 100)),
    "turned TIFF": saved(NOISE.convert("RGB"), "TIFF", exif=turned(8), compression="tiff_deflate"),
    "clear WebP": saved(NOISE, "WEBP", lossless=True),
    "turned WebP": saved(NOISE.convert("RGB"), "WEBP", lossless=True, exif=turned(6)),
    **{f"JPEG {number}": saved(NOISE.convert("RGB"), "JPEG", exif=turned(number)) for number in range(1, 9)},
}


@pytest.mark.parametrize("name", FILES)
def test_its_tiles_have_the_pixels_of_the_whole(name, monkeypatch):
    whole = ImageFile(FILES[name], MAX_PIXELS).page(1)
    monkeypatch.setattr(images, "MAX_WHOLE_PIXELS", 0)
    tiled = ImageFile(FILES[name], MAX_PIXELS).page(1)
    assert (tiled.mode, tiled.size, tiled.held().tobytes()) == (whole.mode, whole.size, whole.tobytes())


@pytest.mark.parametrize("name", ["clear", "clear WebP", "JPEG 1"])
def test_one_that_is_cut_off_is_called_damaged(name, monkeypatch):
    monkeypatch.setattr(images, "MAX_WHOLE_PIXELS", 0)
    with pytest.raises(errors.DamagedFile):
        ImageFile(FILES[name][: len(FILES[name]) // 2], MAX_PIXELS).page(1)


def test_a_large_png_tells_its_size_without_being_decoded(monkeypatch):
    monkeypatch.setattr(images, "MAX_WHOLE_PIXELS", 0)
    file = ImageFile(FILES["EXIF last"], MAX_PIXELS)
    monkeypatch.setattr(PngImagePlugin.PngImageFile, "load_read", lambda *_: pytest.fail("it was decoded"))
    assert file.size == (20, 2500)


def test_an_image_with_too_long_a_side_is_refused():
    with pytest.raises(errors.TooLarge, match="a side"):
        ImageFile(saved(Image.new("1", (1, 1_000_001))), MAX_PIXELS)
