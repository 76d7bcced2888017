"""Whole pages, put together from blocks."""

from training.pages import forms, prose, tables
from training.pages.sheet import Sheet
from training.pages.values import Values


def lay_out_page(values: Values) -> Sheet:
    """A page of a random kind, with the questions that can be asked of it."""
    weights = {
        _form: 20,
        _correspondence: 13,
        _receipt: 9,
        _invoice: 12,
        _tabulation: 17,
        _article: 14,
        _annual_report: 12,
        _poster: 9,
    }
    (compose,) = values.choices(list(weights), list(weights.values()))
    sheet = compose(values)
    if compose is not _receipt:
        forms.margins(sheet)
    return sheet


def _paper(values: Values) -> Sheet:
    width, height = (1700, 2200) if values.chance(0.8) else (2200, 1700)
    return Sheet(values, width, height, values.uniform(26, 50))


def _headed(values: Values, letterhead: float, title: float) -> Sheet:
    """A page that starts, with these chances, with a letterhead and a title."""
    sheet = _paper(values)
    if values.chance(letterhead):
        forms.letterhead(sheet, values.choice([0, 0.5, 0.5, 1]))
    if values.chance(title):
        forms.title(sheet)
    return sheet


def _form(values: Values) -> Sheet:
    sheet = _headed(values, 0.45, 0.8)
    forms.fields(sheet, values.randint(2, 9))
    while sheet.room > 8 and values.chance(0.7):
        values.choice([lambda page: forms.fields(page, values.randint(1, 6))] * 2 + [tables.table, prose.section])(
            sheet
        )
    if values.chance(0.25):
        prose.signature(sheet, values.choice([0, 1]))
    return sheet


def _correspondence(values: Values) -> Sheet:
    sheet = _headed(values, 0.7, 0)
    values.choice([prose.letter, prose.memo])(sheet)
    return sheet


def _receipt(values: Values) -> Sheet:
    sheet = Sheet(values, 900, 1500, values.uniform(34, 46))
    tables.bill(sheet)
    sheet.height = int(sheet.y + values.uniform(1, 6) * sheet.size)
    return sheet


def _invoice(values: Values) -> Sheet:
    sheet = _paper(values)
    tables.bill(sheet)
    return sheet


def _tabulation(values: Values) -> Sheet:
    sheet = _headed(values, 0.25, 0.6)
    if values.chance(0.3):
        prose.section(sheet)
    tables.table(sheet)
    while sheet.room > 8 and values.chance(0.5):
        values.choice([tables.table, prose.section])(sheet)
    return sheet


def _article(values: Values) -> Sheet:
    sheet = _headed(values, 0.2, 0.6)
    columns = values.choice([1, 1, 2, 2, 3])
    left, span, top = sheet.left, sheet.span, sheet.y
    sheet.size *= 0.8 if columns > 1 else 1
    for column in range(columns):
        sheet.left, sheet.y = left + column * span / columns, top
        sheet.right = sheet.left + span / columns - 2 * sheet.size
        prose.section(sheet)
        while sheet.room > 6 and values.chance(0.85):
            values.choice([prose.section] * 8 + [tables.table, lambda page: prose.signature(page, 0)])(sheet)
    sheet.left, sheet.right, sheet.y = left, left + span, max(line.y1 for line in sheet.lines)
    return sheet


def _annual_report(values: Values) -> Sheet:
    sheet = Sheet(values, 1700, 2200, values.uniform(24, 34))
    tables.annual_report(sheet)
    return sheet


def _signed_in_middle(sheet: Sheet) -> None:
    prose.signature(sheet, 0.5)


def _poster(values: Values) -> Sheet:
    sheet = _headed(values, 0.4, 0.8)
    prose.captions(sheet)
    while sheet.room > 10 and values.chance(0.75):
        values.choice([prose.captions, prose.captions, prose.section, _signed_in_middle])(sheet)
    return sheet
