"""Form fields and notes, which lie over a page and are no part of its text layer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw

from qcuegraph.extraction.pdf.page import PdfPage
from qcuegraph.graph.boxes import Floats

_WITH_TEXT = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_VALUE_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_NOT_ON_SCREEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_COMB_FLAG = 1 << 24  # a field's flag: it has a cell for each character


class TickFields(NamedTuple):
    """A page's tick boxes and radio buttons."""

    boxes: Floats  # (n, 4)
    are_ticked: list[bool]


def has_any(page: PdfPage) -> bool:
    """Whether anything but links lies over the page."""
    return any(raw.FPDFAnnot_GetSubtype(each) != raw.FPDF_ANNOT_LINK for each in _annotations(page))


def has_fields(page: PdfPage) -> bool:
    return any(raw.FPDFAnnot_GetSubtype(each) == raw.FPDF_ANNOT_WIDGET for each in _annotations(page))


def can_add_text(page: PdfPage) -> bool:
    """Whether `flatten` would add text. It would also show what is on a layer that is off, which is left to OCR."""
    has_text = any(raw.FPDFAnnot_GetSubtype(each) in _WITH_TEXT for each in _annotations(page))
    return has_text and not any(raw.FPDFAnnot_HasKey(each, b"OC") for each in _annotations(page))


def flatten(page: PdfPage) -> None:
    """Makes what the annotations show a part of the page, apart from tick boxes. It changes the open document."""
    page.draw(scale=1, within=(0, 0, 1, 1))  # which gives an appearance to those that came without one
    for each in _annotations(page):
        if not _is_on_screen(each) or _is_tick_field(page, each):
            raw.FPDFAnnot_SetFlags(each, raw.FPDF_ANNOT_FLAG_HIDDEN)
    raw.FPDFPage_Flatten(page.handle, raw.FLAT_NORMALDISPLAY)


def tick_fields(page: PdfPage) -> TickFields:
    rects, are_ticked = [], []
    for each in _annotations(page):
        if _is_on_screen(each) and _is_tick_field(page, each):
            rects.append(_rect(each))
            are_ticked.append(bool(raw.FPDFAnnot_IsChecked(page.handle.formenv, each)))
    return TickFields(page.as_boxes(np.array(rects).reshape(-1, 2, 2)), are_ticked)


def value_boxes(page: PdfPage) -> Floats:
    """The (n, 4) boxes of the fields that take text or a choice from a list."""
    rects = [
        _rect(each) for each in _annotations(page) if _is_on_screen(each) and _field_type(page, each) in _VALUE_FIELDS
    ]
    return page.as_boxes(np.array(rects).reshape(-1, 2, 2))


def comb_boxes(page: PdfPage) -> Floats:
    """The (n, 4) boxes of the fields that set a value's characters apart, each in a cell."""
    form = page.handle.formenv
    rects = [
        _rect(each)
        for each in _annotations(page)
        if _field_type(page, each) == raw.FPDF_FORMFIELD_TEXTFIELD
        and raw.FPDFAnnot_GetFormFieldFlags(form, each) & _COMB_FLAG
    ]
    return page.as_boxes(np.array(rects).reshape(-1, 2, 2))


def _annotations(page: PdfPage) -> Iterator[object]:
    """Each is open only until the next is asked for."""
    for index in range(raw.FPDFPage_GetAnnotCount(page.handle)):
        annotation = raw.FPDFPage_GetAnnot(page.handle, index)
        try:
            yield annotation
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field_type(page: PdfPage, annotation: object) -> int | None:
    return raw.FPDFAnnot_GetFormFieldType(page.handle.formenv, annotation) if page.handle.formenv else None


def _is_tick_field(page: PdfPage, annotation: object) -> bool:
    return _field_type(page, annotation) in _TICK_FIELDS


def _is_on_screen(annotation: object) -> bool:
    return not raw.FPDFAnnot_GetFlags(annotation) & _NOT_ON_SCREEN


def _rect(annotation: object) -> tuple[float, float, float, float]:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    return rect.left, rect.bottom, rect.right, rect.top
