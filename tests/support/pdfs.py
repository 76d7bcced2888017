"""PDFs that are written operator by operator, for what no library would draw on purpose."""

import io

import pikepdf
from pikepdf import Array, Dictionary, Name

from qcuegraph.extraction.pages import count_pages, open_page, read_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.codec import decode_page
from qcuegraph.settings import Settings
from qcuegraph.views.tiled import held

EXTRACTION = ExtractionSettings.from_settings(Settings())
LETTERHEAD = ["Harbour Supply Company", "Thank you for the order of last month.", "Goods remain ours until paid for."]
ETHIOPIC = "ABCD"  # in the font /Missing, whose letters PDFium's own fonts lack


def text(words, x=72, y=500, font="F", size=12, state=""):
    return f"q {state} BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET Q\n"


def box(x, y, width, height, colour="0 0 0"):
    return f"q {colour} rg {x} {y} {width} {height} re f Q\n"


def font(pdf, name="Helvetica", claims=None, glyphs=None):
    """`claims` is the text that the PDF gives for some codes, and `glyphs` the names of what they draw."""
    differences = [part for code, glyph in (glyphs or {}).items() for part in (ord(code), Name("/" + glyph))]
    encoding = Dictionary(BaseEncoding=Name.WinAnsiEncoding, Differences=Array(differences))
    entry = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name("/" + name), Encoding=encoding)
    if claims:
        pairs = "\n".join(f"<{ord(code):02x}> <{claim.encode('utf-16-be').hex()}>" for code, claim in claims.items())
        head = "1 begincodespacerange <00> <ff> endcodespacerange"
        entry.ToUnicode = pdf.make_stream(f"{head} {len(claims)} beginbfchar\n{pairs}\nendbfchar".encode())
    return pdf.make_indirect(entry)


def group(pdf, content, bounds=(0, 0, 612, 792), **entries):
    """A form XObject, which is also what an annotation's appearance is."""
    resources = Dictionary(Font=Dictionary(F=font(pdf)))
    return pdf.make_stream(content.encode(), Subtype=Name.Form, BBox=list(bounds), Resources=resources, **entries)


def picture(pdf, image):
    size = {"Width": image.width, "Height": image.height}
    pixels = image.convert("L").tobytes()
    return pdf.make_stream(pixels, Subtype=Name.Image, ColorSpace=Name.DeviceGray, BitsPerComponent=8, **size)


def written(content, edit=None, *, letterhead=LETTERHEAD, **saving):
    """A letter page. It has the fonts /F and /Missing, the state /Clear, and the layer /Off.

    `edit` takes the PDF and its page.
    """
    pdf = pikepdf.new()
    page = pdf.add_blank_page(page_size=(612, 792))
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="draft"))
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    missing = font(pdf, "Abyssinian-Book", glyphs={code: f"uni{0x1200 + at:X}" for at, code in enumerate(ETHIOPIC)})
    page.Resources = Dictionary(
        Font=Dictionary(F=font(pdf), Missing=missing),
        ExtGState=Dictionary(Clear=Dictionary(ca=0), Tint=Dictionary(ca=0.4)),
        Properties=Dictionary(Off=layer),
        XObject=Dictionary(),
    )
    head = "".join(text(line, y=720 - 20 * row) for row, line in enumerate(letterhead))
    page.Contents = pdf.make_stream((head + content).encode("latin-1"))
    if edit:
        edit(pdf, page)
    out = io.BytesIO()
    pdf.save(out, **saving)
    return out.getvalue()


def joined(*files):
    pdf, parts = pikepdf.new(), [pikepdf.open(io.BytesIO(data)) for data in files]
    pdf.pages.extend(page for part in parts for page in part.pages)
    pdf.save(out := io.BytesIO())
    return out.getvalue()


def read(data, number=1):
    source = Source(data)
    count_pages(source, EXTRACTION)
    return decode_page(read_pages(source, EXTRACTION, [number], 1)[0])


def page_pixels(source, extraction, number):
    with open_page(source, extraction, number) as image:
        return held(image)


def body(data):
    """The lines of a page, less its letterhead."""
    return [line for line in read(data).texts if line not in LETTERHEAD]
