"""Whole pages, put together from blocks."""

from qcuegraph.evaluation.synthetic import forms, prose, tables
from qcuegraph.evaluation.synthetic.sheet import Sheet
from qcuegraph.evaluation.synthetic.values import Values


def draw(values: Values) -> Sheet:
    compose = values.choices(
        [_form, _correspondence, _receipt, _invoice, _tabulation, _article, _annual_report, _poster],
        [20, 13, 9, 6, 17, 14, 12, 9],
    )[0]
    sheet = compose(values)
    if compose is not _receipt:
        forms.margins(sheet)
    return sheet


def _paper(v: Values) -> Sheet:
    width, height = (1700, 2200) if v.chance(0.8) else (2200, 1700)
    return Sheet(v, width, height, v.uniform(26, 50))


def _headed(v: Values, letterhead: float, title: float) -> Sheet:
    sheet = _paper(v)
    if v.chance(letterhead):
        forms.letterhead(sheet, v.choice([0, 0.5, 0.5, 1]))
    if v.chance(title):
        forms.title(sheet)
    return sheet


def _form(v: Values) -> Sheet:
    sheet = _headed(v, 0.45, 0.8)
    forms.fields(sheet, v.randint(2, 9))
    while sheet.room > 8 and v.chance(0.7):
        v.choice([lambda page: forms.fields(page, v.randint(1, 6))] * 2 + [tables.table, prose.section])(sheet)
    if v.chance(0.25):
        prose.signature(sheet, v.choice([0, 1]))
    return sheet


def _correspondence(v: Values) -> Sheet:
    sheet = _headed(v, 0.7, 0)
    v.choice([prose.letter, prose.memo])(sheet)
    return sheet


def _receipt(v: Values) -> Sheet:
    sheet = Sheet(v, 900, 1500, v.uniform(34, 46))
    tables.bill(sheet)
    sheet.height = int(sheet.y + v.uniform(1, 6) * sheet.size)
    return sheet


def _invoice(v: Values) -> Sheet:
    sheet = _paper(v)
    tables.bill(sheet)
    return sheet


def _tabulation(v: Values) -> Sheet:
    sheet = _headed(v, 0.25, 0.6)
    if v.chance(0.3):
        prose.section(sheet)
    tables.table(sheet)
    while sheet.room > 8 and v.chance(0.5):
        v.choice([tables.table, prose.section])(sheet)
    return sheet


def _article(v: Values) -> Sheet:
    sheet = _headed(v, 0.2, 0.6)
    columns = v.choice([1, 1, 2, 2, 3])
    left, span, top = sheet.left, sheet.span, sheet.y
    sheet.size *= 0.8 if columns > 1 else 1
    for column in range(columns):
        sheet.left, sheet.y = left + column * span / columns, top
        sheet.right = sheet.left + span / columns - 2 * sheet.size
        prose.section(sheet)
        while sheet.room > 6 and v.chance(0.85):
            v.choice([prose.section] * 8 + [tables.table, lambda page: prose.signature(page, 0)])(sheet)
    sheet.left, sheet.right, sheet.y = left, left + span, max(line.y1 for line in sheet.lines)
    return sheet


def _annual_report(v: Values) -> Sheet:
    sheet = Sheet(v, 1700, 2200, v.uniform(24, 34))
    tables.annual_report(sheet)
    return sheet


def _signed_in_middle(sheet: Sheet) -> None:
    prose.signature(sheet, 0.5)


def _poster(v: Values) -> Sheet:
    sheet = _headed(v, 0.4, 0.8)
    prose.captions(sheet)
    while sheet.room > 10 and v.chance(0.75):
        v.choice([prose.captions, prose.captions, prose.section, _signed_in_middle])(sheet)
    return sheet
