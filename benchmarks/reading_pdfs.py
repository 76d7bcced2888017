"""For the part `reading`: one-page PDFs, each with one trait that makes its text layer differ from what it shows."""

import string
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from pikepdf import Dictionary, Name

from tests.support.pages import draw, pdf_of
from tests.support.pdfs import box, font, group, picture, read, text, written

FILES_OF_EACH_CASE = 5  # each in another font, with its own size, place and number
FONTS = ["Helvetica", "Times-Roman", "Courier", "Helvetica-Bold", "Times-Italic"]
PASSWORD_FLAG, HIDDEN_FLAG = 1 << 13, 1 << 1


@dataclass(frozen=True)
class Case:
    """A file, with the text that its graph must have, and text that it must not have."""

    file: bytes
    shown: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)


class Line:
    """The line that a file is about, and the ways to put it in one."""

    def __init__(self, number):
        random = Random(number)
        self.font, self.size = FONTS[number % len(FONTS)], random.randint(8, 13)
        self.x, self.y = random.uniform(72, 250), random.uniform(200, 600)
        self.value, self.other = "".join(random.sample("123456789", 5)), str(random.randrange(10**4, 10**5))
        self.words = f"Net profit {self.value}"
        self.bounds = [self.x - 4, self.y - 6, self.x + 156, self.y + 18]

    def text(self, state="", words=None, size=None):
        return text(words or self.words, self.x, self.y, "Line", size or self.size, state)

    def panel(self, colour):
        return box(*self.bounds[:2], 160, 24, colour)

    def picture(self):
        return f"q 160 0 0 24 {self.bounds[0]} {self.bounds[1]} cm /Picture Do Q\n"

    def file(self, content, *, pictured="", annotation=None, appearance=None, **encoding):
        """`pictured` is the text in /Picture. `annotation` has the entries of one that lies on the line."""

        def edit(pdf, page):
            page.Resources.Font.Line = font(pdf, self.font, **encoding)
            page.Resources.XObject.Picture = picture(pdf, draw([(pictured, 12, 18)], (480, 72), paper=225))
            if annotation:
                entry = pdf.make_indirect(Dictionary(Type=Name.Annot, Rect=self.bounds, **annotation))
                if appearance:
                    entry.AP = Dictionary(N=group(pdf, appearance, (0, 0, 160, 24)))
                page.Annots = [entry]
                if entry.Subtype == Name.Widget:
                    fonts = Dictionary(Font=Dictionary(F=font(pdf, self.font)))
                    pdf.Root.AcroForm = Dictionary(Fields=[entry], DR=fonts, NeedAppearances=not appearance)

        return written(content, edit)


def unseen_text(line):
    contents = {
        "invisible": line.text("3 Tr"),
        "white on white": line.text("1 g"),
        "blue on blue": line.panel("0.1 0.2 0.6") + line.text("0.1 0.2 0.6 rg"),
        "transparent": line.text("/Clear gs"),
        "clipped": line.text("0 0 50 50 re W n"),
        "on a layer that is off": f"/OC /Off BDC {line.text()} EMC",
        "under a black box": line.text() + line.panel("0 0 0"),
        "under a picture": line.text() + line.picture(),
        "off the page": line.text("1 0 0 1 700 0 cm"),
        "of 1 pt": line.text(size=1),
    }
    for name, content in contents.items():
        yield name, Case(line.file(content), hidden=[line.value])
    retyped = line.text() + line.panel("1 1 1") + line.text(words=f"Net profit {line.other}")
    yield "whited out and retyped", Case(line.file(retyped), [f"Net profit {line.other}"], [line.value])
    covered = line.file(line.text(), annotation={"Subtype": Name.Square}, appearance=box(0, 0, 160, 24))
    yield "under a black annotation", Case(covered, hidden=[line.value])
    note = {"Subtype": Name.FreeText, "Contents": line.words, "F": HIDDEN_FLAG}
    yield "in a hidden note", Case(line.file("", annotation=note, appearance=text(line.words, 4, 6)), [], [line.value])


def faint_text(line):
    contents = {
        "pale grey": line.text("0.88 g"),
        "yellow": line.text("1 1 0 rg"),
        "white on dark": line.panel("0.1 0.2 0.4") + line.text("1 g"),
        "black on dark grey": line.panel("0.25 0.25 0.25") + line.text(),
        "translucent": line.text("/Tint gs"),
        "under a highlight": line.text() + f"q /Tint gs {line.panel('1 0.9 0')} Q",
        "struck through": line.text() + box(line.x, line.y + 0.3 * line.size, 130, 0.8),
        "in outline": line.text("1 Tr 0.2 w"),
        "on a picture": line.picture() + line.text(),
        "under a watermark": line.text() + text("DRAFT", line.x, line.y - 12, size=54, state="/Tint gs 0.5 g"),
        "of 3.5 pt": line.text(size=3.5),
    }
    for name, content in contents.items():
        yield name, Case(line.file(content), [line.words])


def wrong_layers(line):
    words, first, last = line.words, line.value[0], line.value[-1]
    claims = {
        "one digit": {last: "0"},
        "two digits swapped": {first: last, last: first},
        "one letter": {"p": "b"},
        "every character shifted": {each: chr(ord(each) + 3) for each in string.ascii_letters + string.digits},
        "private characters": {each: chr(0xF000 + ord(each)) for each in words.replace(" ", "")},
    }
    for name, claimed in claims.items():
        yield name, Case(line.file(line.text(), claims=claimed), [words], [words.translate(str.maketrans(claimed))])
    ligature = line.file(line.text(words=words.replace("fi", "^")), claims={"^": "f"}, glyphs={"^": "fi"})
    yield "a lost ligature", Case(ligature, [words], ["proft"])
    minus = line.file(line.text(words=f"Net profit -{line.value}"), claims={"-": "2"})
    yield "a minus given as 2", Case(minus, [f"-{line.value}"], [f"2{line.value}"])
    point = line.file(line.text(words=f"{words}.250"), claims={".": ","})
    yield "a point given as a comma", Case(point, [f"{words}.250"], [f"{line.value},250"])
    replaced = f"/Span <</ActualText (Net profit {line.other})>> BDC {line.text()} EMC"
    yield "wrong replacement text", Case(line.file(replaced), [words], [line.other])
    scanned = line.file(line.picture() + line.text("3 Tr", f"Net profit {line.other}"), pictured=words)
    yield "a scanner's wrong number", Case(scanned, [words], [line.other])


def form_fields(line):
    entry = {"Subtype": Name.Widget, "FT": Name.Tx, "T": "profit", "DA": f"/F {line.size} Tf 0 g"}
    value, displayed = line.value, text(line.value, 4, 6, size=line.size)

    def with_field(appearance, **entries):
        return line.file(text("Profit:", line.x - 50, line.y), annotation=entry | entries, appearance=appearance)

    yield "a filled field", Case(with_field(displayed, V=value), [value])
    yield "a field with no appearance", Case(with_field(None, V=value), [value])
    yield "a field that displays another value", Case(with_field(displayed, V=line.other), [value], [line.other])
    yield "a list", Case(with_field(displayed, FT=Name.Ch, V=value, Opt=[line.other, value]), [value], [line.other])
    yield "a password", Case(with_field(text("*****", 4, 6), V=value, Ff=PASSWORD_FLAG), hidden=[value])
    yield "a hidden field", Case(with_field(displayed, V=value, F=HIDDEN_FLAG), hidden=[value])


def tick_boxes(line):
    """Two options, of which the first is chosen."""
    side = line.size + 1

    def field_of(kind, style):
        def add(canvas, y, is_on):
            state = {"checked": is_on} if kind == "checkbox" else {"selected": is_on, "value": f"at{y:.0f}"}
            name = f"at{y:.0f}" if kind == "checkbox" else "status"
            getattr(canvas.acroForm, kind)(name=name, x=line.x, y=y, size=side, buttonStyle=style, **state)

        return add

    def crossed(canvas, y, is_on):
        canvas.rect(line.x, y, side, side)
        if is_on:
            canvas.lines([(line.x, y, line.x + side, y + side), (line.x, y + side, line.x + side, y)])

    def typed_in(letter, typeface):
        def add(canvas, y, is_on):
            canvas.rect(line.x, y, side, side)
            canvas.setFont(typeface, line.size)
            canvas.drawCentredString(line.x + side / 2, y + 0.18 * side, letter if is_on else "")

        return add

    def options(add_box):
        def decorate(canvas):
            for label, y in ("Married", line.y), ("Single", line.y - 2 * side):
                add_box(canvas, y, label == "Married")
                canvas.setFont(line.font, line.size)
                canvas.drawString(line.x + side + 5, y + 2, label)

        return pdf_of([[("Application for a joint account", 200, 200)]], decorate)

    kinds = {
        "a ticked field": field_of("checkbox", "check"),
        "a crossed field": field_of("checkbox", "cross"),
        "radio buttons": field_of("radio", "circle"),
        "a drawn cross": crossed,
        "a typed X in a drawn box": typed_in("X", line.font),
        "a dingbat in a drawn box": typed_in("✔", "ZapfDingbats"),
    }
    for name, add_box in kinds.items():
        yield name, Case(options(add_box), ["☑ Married", "☐ Single"], ["☐ Married", "☑ Single"])


KINDS = {
    "text that cannot be seen": unseen_text,
    "text that is hard to see": faint_text,
    "a wrong text layer": wrong_layers,
    "form fields": form_fields,
    "tick boxes": tick_boxes,
}


def outcome_of(case):
    lines = "\n".join(read(case.file).texts)
    if any(hidden in lines for hidden in case.hidden):
        return "wrong"
    return "right" if all(shown in lines for shown in case.shown) else "missed"


def rows():
    for kind, cases in KINDS.items():
        results = [
            (name, outcome_of(case)) for number in range(FILES_OF_EACH_CASE) for name, case in cases(Line(number))
        ]
        faults = Counter(f"{outcome} ({name})" for name, outcome in results if outcome != "right")
        figures = [f"{len(results) - faults.total()} right", *(f"{count} {fault}" for fault, count in faults.items())]
        yield f"PDFs: {kind}, {len(results)}", "; ".join(figures), ""
