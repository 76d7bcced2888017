"""Calls PDFium for each of thousands of letters or objects.

Its handles are plain addresses here, which numpy can hold and ctypes passes several times faster than typed pointers.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from qcuegraph.graph.boxes import Floats, Ints

_ADDRESS, _INT = ctypes.c_void_p, ctypes.c_int


def _declared(function: object, result: type, *arguments: type) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address_of(function))


def address_of(handle: Any) -> int:
    return ctypes.cast(handle, _ADDRESS).value or 0


_page_object = _declared(raw.FPDFPage_GetObject, _ADDRESS)  # its arguments go unconverted, in half the time
group_object = _declared(raw.FPDFFormObj_GetObject, _ADDRESS, _ADDRESS, ctypes.c_ulong)
group_size = _declared(raw.FPDFFormObj_CountObjects, _INT, _ADDRESS)
object_type = _declared(raw.FPDFPageObj_GetType, _INT, _ADDRESS)
set_active = _declared(raw.FPDFPageObj_SetIsActive, _INT, _ADDRESS, _INT)
segment_count = _declared(raw.FPDFPath_CountSegments, _INT, _ADDRESS)
_bounds = _declared(raw.FPDFPageObj_GetBounds, _INT, _ADDRESS, *[_ADDRESS] * 4)
font_of = _declared(raw.FPDFTextObj_GetFont, _ADDRESS, _ADDRESS)
render_mode = _declared(raw.FPDFTextObj_GetTextRenderMode, _INT, _ADDRESS)
_mark_count = _declared(raw.FPDFPageObj_CountMarks, _INT, _ADDRESS)
_mark = _declared(raw.FPDFPageObj_GetMark, _ADDRESS, _ADDRESS, ctypes.c_ulong)
_entry_type = _declared(raw.FPDFPageObjMark_GetParamValueType, _INT, _ADDRESS, ctypes.c_char_p)

# Of a text page and the index of a character.
code_at = _declared(raw.FPDFText_GetUnicode, ctypes.c_uint, _ADDRESS, _INT)
object_at = _declared(raw.FPDFText_GetTextObject, _ADDRESS, _ADDRESS, _INT)
is_hyphen = _declared(raw.FPDFText_IsHyphen, _INT, _ADDRESS, _INT)
font_size_at = _declared(raw.FPDFText_GetFontSize, ctypes.c_double, _ADDRESS, _INT)
_loose_box = _declared(raw.FPDFText_GetLooseCharBox, _INT, _ADDRESS, _INT, _ADDRESS)
_matrix = _declared(raw.FPDFText_GetMatrix, _INT, _ADDRESS, _INT, _ADDRESS)
_tight_box = _declared(raw.FPDFText_GetCharBox, _INT, _ADDRESS, _INT, *[_ADDRESS] * 4)


@contextmanager
def bitmap_over(pixels: np.ndarray) -> Iterator[object]:
    """For PDFium to draw into these (h, w, 4) bytes. pypdfium2's own takes longer to make than a word does to draw."""
    height, width = pixels.shape[:2]
    bitmap = raw.FPDFBitmap_CreateEx(width, height, raw.FPDFBitmap_BGRx, pixels.ctypes.data, pixels.strides[0])
    if not bitmap:
        raise pdfium.PdfiumError("The bitmap could not be made.")
    try:
        yield bitmap
    finally:
        raw.FPDFBitmap_Destroy(bitmap)


def page_objects(page: Any) -> list[int]:
    """The address of each object that is in no group, from PDFium's handle of their page."""
    return list(map(_page_object, repeat(_ADDRESS(address_of(page))), range(raw.FPDFPage_CountObjects(page))))


def span_of(text_object: int) -> int:
    """The address of the mark that gives replacement text for the object, or 0."""
    marks = (_mark(text_object, index) for index in range(_mark_count(text_object)))
    return next((mark for mark in marks if _entry_type(mark, b"ActualText") != raw.FPDF_OBJECT_UNKNOWN), 0)


def bounds(objects: list[int]) -> Floats:
    """(n, 2, 2) opposite corners, in points, of each object."""
    rects = np.zeros((len(objects), 2, 2), np.float32)
    for each, left in zip(objects, _rows(rects), strict=True):
        _bounds(each, *range(left, left + 4 * rects.itemsize, rects.itemsize))  # left, bottom, right, top
    return rects


def loose_rects(text_page: int, indexes: Ints) -> Floats:
    """(n, 2, 2) opposite corners, in points, of the room that each character takes on its line."""
    return _structures(_loose_box, text_page, indexes, floats=4).reshape(-1, 2, 2)


def matrices(text_page: int, indexes: Ints) -> Floats:
    """(n, 6) the matrix that each character is drawn with."""
    return _structures(_matrix, text_page, indexes, floats=6)


def ink_rects(text_page: int, indexes: Ints) -> Floats:
    """(n, 2, 2) opposite corners, in points, of each character's outline."""
    rects = np.zeros((len(indexes), 2, 2), np.float64)
    step = rects.itemsize
    for index, left in zip(indexes.tolist(), _rows(rects), strict=True):
        _tight_box(text_page, index, left, left + 2 * step, left + step, left + 3 * step)  # left, right, bottom, top
    return rects


def _structures(fill: Callable[..., Any], text_page: int, indexes: Ints, floats: int) -> Floats:
    filled = np.zeros((len(indexes), floats), np.float32)
    for index, address in zip(indexes.tolist(), _rows(filled), strict=True):
        fill(text_page, index, address)
    return filled


def _rows(array: np.ndarray) -> range:
    """The address of each row."""
    return range(array.ctypes.data, array.ctypes.data + array.nbytes, array.strides[0] or 1)
