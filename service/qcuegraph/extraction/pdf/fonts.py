"""The fonts that a PDF names but does not hold: what stands in for them, and which letters cannot be drawn even so."""

import ctypes
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import pypdfium2 as pdfium
import pypdfium2.raw as raw

MAX_NAME_BYTES = 256
FRAME_SEGMENTS = 10
_FRAME_LETTERS = "口囗ロㅁ"
_SUBSET_TAG = re.compile(r"^[A-Z]{6}\+")
_NOT_FOR_LIBERATION = (
    raw.FXFONT_SYMBOL_CHARSET,
    raw.FXFONT_SHIFTJIS_CHARSET,
    raw.FXFONT_HANGEUL_CHARSET,
    raw.FXFONT_GB2312_CHARSET,
    raw.FXFONT_CHINESEBIG5_CHARSET,
)


class _StandIns(pdfium.PdfSysfontBase):  # type: ignore[misc]
    """PDFium's own stand-ins have only western letters. Liberation has more, at the widths of Arial and Times."""

    def MapFont(self, _: object, weight: int, is_italic: int, charset: int, family: int, face: Any, exact: Any) -> Any:
        installed = self.default.MapFont(self.default, weight, is_italic, charset, family, face, exact)
        if installed or charset in _NOT_FOR_LIBERATION:
            return installed
        name = ctypes.string_at(face).decode(errors="replace").lower()
        is_mono = "courier" in name or family & raw.FXFONT_FF_FIXEDPITCH
        is_serif = "times" in name or family & raw.FXFONT_FF_ROMAN
        stand_in = "Liberation " + ("Mono" if is_mono else "Serif" if is_serif else "Sans")
        stand_in += " Bold" if weight > raw.FXFONT_FW_NORMAL or "bold" in name else ""
        stand_in += " Italic" if is_italic or "italic" in name or "oblique" in name else ""
        return self.default.GetFont(self.default, stand_in.encode())


@cache
def use_stand_ins() -> None:
    """Call it before a PDF is opened."""
    _StandIns().setup()


@dataclass(frozen=True)
class Font:
    """It is valid while its page is open."""

    name: str
    handle: object
    is_embedded: bool

    @classmethod
    def at(cls, address: int) -> Self:
        handle, name = ctypes.cast(address, raw.FPDF_FONT), ctypes.create_string_buffer(MAX_NAME_BYTES)
        raw.FPDFFont_GetBaseFontName(handle, name, len(name))
        is_embedded = bool(raw.FPDFFont_GetIsEmbedded(handle))
        return cls(_SUBSET_TAG.sub("", name.value.decode(errors="replace")), handle, is_embedded)

    def lacks(self, letter: str) -> bool:
        """Whether the letter is drawn as nothing, or as the empty frame that a font has for those that it lacks."""
        if self.is_embedded or letter.isascii():
            return False
        outline = raw.FPDFFont_GetGlyphPath(self.handle, ord(letter), 1)
        return not outline or (letter not in _FRAME_LETTERS and _is_frame(outline))


def _is_frame(outline: object) -> bool:
    """One rectangle within another."""
    if raw.FPDFGlyphPath_CountGlyphSegments(outline) != FRAME_SEGMENTS:
        return False
    x, y, corners = ctypes.c_float(), ctypes.c_float(), set()
    for index in range(FRAME_SEGMENTS):
        raw.FPDFPathSegment_GetPoint(raw.FPDFGlyphPath_GetGlyphPathSegment(outline, index), x, y)
        corners.add((x.value, y.value))
    xs, ys = (sorted(set(values)) for values in zip(*corners, strict=True))
    outer = {(across, down) for across in (xs[0], xs[-1]) for down in (ys[0], ys[-1])}
    return len(xs) == len(ys) == 4 and outer <= corners
