"""For the part `reading`: forms, tables and prose that are drawn, worn as by a scanner, and read by OCR."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

import numpy as np
from PIL import Image, ImageFilter

from tests.support.forms import EM, SIDE, Sheet
from tests.support.pages import holds, saved
from tests.support.pdfs import read

WIDTH_PX, HEIGHT_PX, MARGIN_PX = 1500, 900, 70
SHEET_DPI = 200  # at which the type is 10 pt
SCAN_DPIS = (100, 150, 200, 300)
PAGES_AT_EACH_DPI = 6  # of each kind
CLOSE_PX = 1.7 * EM  # cells that are further apart are not counted
DEJAVU = ["DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif-Bold.ttf"]
FONTS = [f"Liberation{name}.ttf" for name in "Sans-Regular Sans-Bold Serif-Regular Serif-Italic Mono-Regular".split()]
FONTS += [*DEJAVU[:2], "NotoSansCJK-Regular.ttc", "NotoSerifCJK-Regular.ttc"]

LABELS = "Yes,No,Married,Single,Owner,Other,DOB 2000,Cheque,Option D,Paid,Overdue,Cash,Postage,Rent,Deposits".split(",")
WORDS = "the tenant shall pay all of a sum due under this lease within 30 days and keep it in good order".split()
PLAIN = ["Total $", "Betrag fällig €", "Montant réglé €", "Balance £", "Dirección nº ", "Amount Rs. ", "Price ¥"]
UNREADABLE = {
    "a rare currency sign": ["Total ₹", "₹", "Amount due: ₹ ", "CGST 9% ₹", "Fare ₽", "Paid ₱", "Fee ₦", "Net ₺"],
    "Vietnamese": ["Tổng cộng ", "Nguyễn Thị Hằng ", "Số lượng ", "Thuế GTGT ", "Ship to Đà Nẵng ", "Mr Phạm paid "],
    "Cyrillic": ["Итого к оплате ", "Счёт № ", "Payee: Жуков ", "Цена ", "ООО Дельта "],
}


@dataclass(frozen=True)
class Printed:
    """Text or a tick box, from `left` to `right` on the row whose middle is `y`. `kind` says what it tests."""

    kind: str
    text: str
    left: float
    right: float
    y: float


class Original(Sheet):
    """A sheet that keeps a list of what is on it."""

    def __init__(self, font):
        super().__init__((WIDTH_PX, HEIGHT_PX), font)
        self.printed, self.close_pairs = [], []

    def write(self, text, x, y, kind="plain", align=0):
        """`align` is the share of the text that lies left of `x`."""
        left = x - align * self.width_of(text)
        self.text(text, left, y)
        self.printed.append(Printed(kind, text, left, left + self.width_of(text), y))
        return self.printed[-1]

    def tick_box(self, x, y, mark, shape):
        self.box(x, y, mark, shape)
        self.printed.append(Printed("box", "☑" if mark else "☐", x, x + SIDE, y))

    def note_close_pairs(self, row):
        self.close_pairs += [(a, b) for a, b in pairwise(row) if b.left - a.right < CLOSE_PX]


def amount(random):
    return f"{10 ** random.uniform(0.5, 4.9):,.2f}"


def rows_down(random, least_em, most_em):
    return range(MARGIN_PX, HEIGHT_PX - MARGIN_PX, round(EM * random.uniform(least_em, most_em)))


def draw_form(sheet, random):
    """Boxes before their labels, after them, and in a grid."""
    shape = random.choice(["square", "square", "rounded", "circle"])
    marks = ["dot", "filled", "cross"] if shape == "circle" else ["tick", "large tick", "cross", "large cross"]
    for row, y in enumerate(rows_down(random, 1.7, 2.4)):
        sheet.write(f"{row + 1}. {random.choice(LABELS)}", MARGIN_PX, y)
        for x in 450, 790, 1130:
            mark, label = random.choice(marks) if random.random() < 0.4 else None, random.choice(LABELS)
            if row < 6:
                sheet.write(label, x + SIDE + EM / 2, y)
            elif row < 9:
                x = sheet.write(label, x, y).right + EM / 2
            sheet.tick_box(x, y, mark, shape)


def draw_statement(sheet, random):
    """Columns of sums, in which a dash stands for nothing. Some cells are blank."""
    dash, dash_indent, rules = random.choice("-–—"), random.choice([0, EM]), random.choice(["none", "rows", "grid"])
    rows, rights = rows_down(random, 1.4, 2), (650, 900, 1150, 1400)
    for row, y in enumerate(rows):
        sheet.write(random.choice(LABELS), MARGIN_PX, y)
        for column, x in enumerate(rights):
            if row == 0:
                sheet.write(str(2021 + column), x, y, align=1)
            elif (lot := random.random()) < 0.2:
                sheet.write(dash, x - dash_indent, y, "dash", align=1)
            elif lot < 0.9:
                sheet.write(amount(random), x, y, align=1)
            if rules == "grid":
                sheet.line([(x + EM / 2, y - rows.step / 2), (x + EM / 2, y + rows.step / 2)])
        if rules != "none":
            sheet.line([(MARGIN_PX, y + rows.step / 2), (rights[-1] + EM / 2, y + rows.step / 2)])


def justified_line(sheet, random, left, width, y):
    words = [random.choice(WORDS)]
    while sheet.width_of(" ".join([*words, word := random.choice(WORDS)])) < width:
        words.append(word)
    space, x = (width - sum(map(sheet.width_of, words))) / (len(words) - 1), left
    for word in words:
        sheet.text(word, x, y)
        x += sheet.width_of(word) + space
    sheet.printed.append(Printed("plain", " ".join(words), left, left + width, y))
    return sheet.printed[-1]


def draw_close_columns(sheet, random):
    """A title, a cramped ledger, and two columns of justified prose."""
    gap, is_ruled = sheet.width_of(" ") + random.uniform(0.4, 1) * EM, random.random() < 0.3
    rows = rows_down(random, 1.3, 1.7)
    sheet.write("Statement of all sums paid under the lease in the year", MARGIN_PX, rows[0])
    widths = [sheet.width_of(widest) + gap for widest in ("00/00/0000", "000000", "00,000.00")]
    date_x, code_x, amount_x, note_x = np.cumsum([MARGIN_PX, *widths])
    for y in rows[1:9]:
        date = sheet.write(f"{random.randint(1, 28):02}/{random.randint(1, 12):02}/2025", date_x, y)
        code = sheet.write(f"{random.randrange(10**6):06}", code_x, y)
        paid = sheet.write(amount(random), note_x - gap, y, align=1)
        sheet.note_close_pairs([date, code, paid, sheet.write(" ".join(random.sample(WORDS, 3)), note_x, y)])
    for x in (code_x, amount_x, note_x) if is_ruled else ():
        sheet.line([(x - gap / 2, rows[1] - EM / 2), (x - gap / 2, rows[8] + EM / 2)])
    width = (WIDTH_PX - 2 * MARGIN_PX - gap) / 2
    for y in rows[10:16]:
        sheet.note_close_pairs(
            [justified_line(sheet, random, x, width, y) for x in (MARGIN_PX, WIDTH_PX / 2 + gap / 2)]
        )


def draw_foreign_lines(sheet, random):
    starts = {**UNREADABLE, "plain": PLAIN}
    for y, x in product(rows_down(random, 1.6, 2.2), (MARGIN_PX, WIDTH_PX / 2)):
        kind = random.choice(list(starts))
        sheet.write(random.choice(starts[kind]) + amount(random), x, y, kind)


class Scan:
    """A sheet that is skewed, blurred and grainy, as a JPEG or in black and white, and the page read from it."""

    def __init__(self, sheet, dpi, random):
        self._scale, self._skew = dpi / SHEET_DPI, math.radians(random.uniform(-1, 1))
        image = Image.fromarray(sheet.pixels()).rotate(math.degrees(self._skew), Image.BICUBIC, fillcolor=255)
        image = image.resize([round(side * self._scale) for side in image.size], Image.LANCZOS)
        grey = np.asarray(image.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.1) * self._scale)))
        grain = np.random.default_rng(random.getrandbits(32)).normal(0, random.uniform(0, 10), grey.shape)
        grey = np.clip(25 + 0.85 * grey + grain, 0, 255).astype(np.uint8)
        if dpi >= SHEET_DPI and random.random() < 0.4:
            self.file = saved(Image.fromarray(grey > 160))
        else:
            self.file = saved(Image.fromarray(grey), "JPEG", quality=random.randint(35, 90))
        self.page = read(self.file)

    def lines_at(self, x, y):
        """The lines that hold this place of the sheet."""
        across, down, cos, sin = x - WIDTH_PX / 2, y - HEIGHT_PX / 2, math.cos(self._skew), math.sin(self._skew)
        x, y = WIDTH_PX / 2 + across * cos + down * sin, HEIGHT_PX / 2 - across * sin + down * cos
        place = [x * self._scale, y * self._scale] * 2
        return {line for line in range(len(self.page)) if holds([self.page.box_of[line]], place)}

    def lines_of(self, printed):
        """The lines that hold its first and its last letter, as two sets."""
        inset = min(EM / 2, (printed.right - printed.left) / 2)
        return self.lines_at(printed.left + inset, printed.y), self.lines_at(printed.right - inset, printed.y)

    def text_of(self, printed):
        places = np.linspace(printed.left, printed.right, 9)[1:-1]
        lines = set().union(*(self.lines_at(x, printed.y) for x in places))
        return " ".join(self.page.texts[line] for line in sorted(lines))


def outcomes(sheet, scan):
    """(what is tested, how it came out), for each thing that was printed and each box or sign that was made up."""
    for printed in sheet.printed:
        text, (first, last) = scan.text_of(printed), scan.lines_of(printed)
        if printed.kind == "box":
            signs = set(re.findall("[☐☑]", text))
            yield "tick boxes", "right" if signs == {printed.text} else "in the wrong state" if signs else "missed"
        elif printed.kind == "dash":
            yield "lone dashes", "found" if text in list("-–—−") else "misread" if text else "missed"
        elif printed.kind in UNREADABLE:
            is_right = text.replace(" ", "") == printed.text.replace(" ", "")
            yield f"lines with {printed.kind}", "marked" if "�" in text else "read" if is_right else "wrong, unmarked"
        else:
            yield "plain lines", "falsely marked" if "�" in text else "not marked"
            if " " in printed.text:
                yield "lines of several words", "whole" if first & last else "cut" if first and last else "missed"
    for left, right in sheet.close_pairs:
        end, start = scan.lines_of(left)[1], scan.lines_of(right)[0]
        yield "cells and columns that lie close", "fused" if end & start else "parted" if end and start else "missed"
    for line, text in enumerate(scan.page.texts):
        if (is_box := re.search("[☐☑]", text)) or text in list("-–—−+"):
            there = {printed.kind for printed in sheet.printed if line in scan.lines_of(printed)[0]}
            if ("box" if is_box else "dash") not in there:
                yield "made up", "tick boxes" if is_box else "lone signs"


def scans():
    for draw in draw_form, draw_statement, draw_close_columns, draw_foreign_lines:
        for dpi, number in product(SCAN_DPIS, range(PAGES_AT_EACH_DPI)):
            random = Random(f"{draw.__name__} {dpi} {number}")
            sheet = Original(random.choice(DEJAVU if draw is draw_foreign_lines else FONTS))
            draw(sheet, random)
            yield sheet, Scan(sheet, dpi, random)


def rows():
    counts = {"made up": Counter({"tick boxes": 0, "lone signs": 0})}
    for sheet, scan in scans():
        for tested, outcome in outcomes(sheet, scan):
            counts.setdefault(tested, Counter())[outcome] += 1
    for tested, count in counts.items():
        yield f"scans: {tested}, {count.total()}", "; ".join(f"{n} {name}" for name, n in count.most_common()), ""
