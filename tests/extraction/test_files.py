"""One page in any ordinary form gives the same evidence as its clean PNG. These run the real OCR."""

import io
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from reportlab.lib.utils import ImageReader

from qcuegraph import errors
from qcuegraph.extraction.pages import count_pages, read_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.codec import decode_page
from qcuegraph.settings import Settings
from qcuegraph.views.draw import stand_upright
from tests.support.observing import observe
from tests.support.pages import NOTE, box_of, draw, holds, pdf_of, saved, scan
from tests.support.pdfs import page_pixels
from tests.support.servers import need

pytestmark = pytest.mark.slow

EXTRACTION = ExtractionSettings.from_settings(Settings())
CLEAN = draw()
ANSWER = box_of("$742.10", 560, 380)
FLIPS = Image.Transpose


def read(data, number=1, extraction=EXTRACTION):
    return decode_page(read_pages(Source(data), extraction, [number], extraction.threads)[0])


def evidence(page):
    return {node.text: node.box for node in observe(page, "What is the balance due?", gate=False).nodes}


def with_exif(orientation, format="JPEG"):
    undo = {2: FLIPS.FLIP_LEFT_RIGHT, 3: FLIPS.ROTATE_180, 4: FLIPS.FLIP_TOP_BOTTOM, 5: FLIPS.TRANSPOSE}
    undo |= {6: FLIPS.ROTATE_90, 7: FLIPS.TRANSVERSE, 8: FLIPS.ROTATE_270}
    exif = Image.Exif()
    exif[274] = orientation
    return saved(CLEAN.transpose(undo[orientation]) if orientation > 1 else CLEAN, format, exif=exif)


def on_clear(colour):
    image = Image.new("RGBA", CLEAN.size, colour)
    image.putalpha(ImageOps.invert(CLEAN))
    return saved(image)


BILEVEL = CLEAN.convert("1", dither=Image.Dither.NONE)
FORMS = {
    **{
        format: lambda format=format: saved(CLEAN.convert("RGB"), format)
        for format in ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
    },
    **{f"EXIF {turn}": lambda turn=turn: with_exif(turn) for turn in range(2, 9)},
    "TIFF with an orientation": lambda: with_exif(6, "TIFF"),
    "palette": lambda: saved(CLEAN.convert("P")),
    "CMYK": lambda: saved(CLEAN.convert("CMYK"), "JPEG"),
    "G3": lambda: saved(BILEVEL, "TIFF", compression="group3"),
    "G4": lambda: saved(BILEVEL, "TIFF", compression="group4"),
    "16 bits": lambda: saved(Image.fromarray(np.asarray(CLEAN).astype(np.uint16) * 257)),
    "black on clear": lambda: on_clear("black"),
    "white on clear": lambda: on_clear("white"),
    "fax": lambda: saved(CLEAN.resize((900, 298)).convert("1", dither=Image.Dither.NONE), "TIFF", dpi=(204, 98)),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_form_gives_the_evidence_of_the_clean_page(form):
    page = read(FORMS[form]())
    assert (page.frame.width, page.frame.height, page.frame.angle) == (900, 620, 0)
    found = evidence(page)
    assert "Balance due" in found
    assert holds([found["$742.10"]], ANSWER)


@pytest.mark.parametrize("angle", [90, 180, 270, 3, -4])
def test_a_turned_scan_gives_the_same_evidence_in_its_own_frame_and_an_upright_view(angle):
    turned = CLEAN.rotate(-angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    target = Image.new("L", CLEAN.size)
    ImageDraw.Draw(target).rectangle(ANSWER, fill=255)
    page = read(saved(turned))
    found = evidence(page)
    assert "Balance due" in found
    assert holds([found["$742.10"]], target.rotate(-angle, expand=True).getbbox())
    assert read(saved(stand_upright(turned, page.frame))).frame.angle == 0


@pytest.mark.parametrize(
    ("size", "font_size", "places"),
    [
        ((1700, 17_600), 30, [(200, 300 + 1400 * row) for row in range(13)]),
        ((1400, 44), 28, [(20, 4)]),
        ((5300, 7000), 60, [(400, 500 + 1500 * row) for row in range(5)]),
        ((1700, 2200), 13, [(60 + 560 * column, 900 + 17 * row) for row in range(12) for column in range(3)]),
    ],
    ids=["screenshot", "strip", "37 megapixels", "small print"],
)
def test_no_text_is_lost_to_a_pages_shape(size, font_size, places):
    lines = [(f"Shipment {7300 + at} left the depot", x, y) for at, (x, y) in enumerate(places)]
    text = " ".join(read(saved(draw(lines, size, font_size), compress_level=1)).texts)
    assert [at for at in range(len(lines)) if str(7300 + at) not in text] == []


def test_handwriting_beside_a_key_is_kept_as_a_mark():
    image = draw([*NOTE[:5], ("Approved by", 60, 400)])
    ImageDraw.Draw(image).line([(330 + 6 * at, 415 + 28 * np.sin(at * at / 9)) for at in range(30)], fill=0, width=3)
    page = read(saved(image))
    key = page.texts.index("Approved by")
    read_as_text = [page.box_of[node] for node in range(len(page)) if node != key]
    assert holds([page.box_of[piece] for piece in page.companions.of([key])] + read_as_text, (330, 390, 510, 440))


def test_a_script_that_the_engine_lacks_is_never_cropped():
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 32)
    except OSError:
        need(program="the font DejaVu Sans")
    texts = [
        "Счёт на оплату для покупателя",
        "Общая сумма платежа 742",
        "Дата поставки четырнадцатое марта",
        "Благодарим за сотрудничество",
    ]
    page = read(saved(draw([(text, 60, 60 + 90 * row) for row, text in enumerate(texts)], font=font)))
    assert observe(page, "What is the number 742 for?").reason == "unreadable_text"


def test_a_tiff_has_all_its_pages():
    assert count_pages(Source(scan(3)), EXTRACTION) == 3
    assert "Sheet 2" in read(scan(3), 3).texts


def test_a_pdfs_text_layer_gives_its_lines_at_200_dpi():
    page = read(pdf_of([NOTE]))
    assert (page.frame.width, page.frame.height, page.texts) == (1700, 2200, [text for text, _, _ in NOTE])
    assert holds([evidence(page)["$742.10"]], ANSWER)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_pdfs_boxes_lie_on_its_ink_whatever_its_rotation_and_crop(rotation):
    pdf, out = pypdfium2.PdfDocument(pdf_of([NOTE])), io.BytesIO()
    pdf[0].set_cropbox(10, 500, 400, 785)
    pdf[0].set_rotation(rotation)
    pdf.save(out)
    page = read(out.getvalue())
    crop = page_pixels(Source(out.getvalue()), EXTRACTION, 1).crop(evidence(page)["$742.10"])
    assert read(saved(ImageOps.expand(crop.rotate(rotation, expand=True), 30, "white"))).texts == ["$742.10"]


def test_text_in_a_pdfs_pictures_and_form_fields_is_read():
    def decorate(canvas):
        canvas.drawImage(ImageReader(draw([("Stamped 55190", 20, 20)], (400, 90))), 60, 300, 144, 32)
        canvas.acroForm.textfield(name="order", value="ORDER 31877", x=60, y=400, width=150, height=24, fontSize=12)

    text = " ".join(read(pdf_of([NOTE], decorate)).texts)
    assert [text.count(part) for part in ("55190", "31877", "$742.10")] == [1, 1, 1]


def test_a_scanned_pdf_is_read_by_ocr():
    assert "$742.10" in evidence(read(saved(CLEAN, "PDF", resolution=200)))


def test_a_garbled_text_layer_gives_way_to_the_pixels():
    def decorate(canvas):
        canvas.drawImage(ImageReader(CLEAN), 0, 792 - 620 * 0.36, 900 * 0.36, 620 * 0.36)

    hidden = [("".join(chr(97 + (ord(c) * 7) % 26) if c != " " else c for c in text), x, y) for text, x, y in NOTE]
    assert "Balance due" in read(pdf_of([hidden], decorate)).texts


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda: pdf_of([NOTE], encrypt="secret"), errors.LockedFile),
        (lambda: pdf_of([NOTE])[:400], errors.DamagedFile),
        (lambda: saved(CLEAN)[:3000], errors.DamagedFile),
        (lambda: saved(CLEAN, "JPEG")[:5000], errors.DamagedFile),
        (lambda: b"<html>not a page</html>", errors.UnsupportedFile),
    ],
)
def test_a_bad_file_names_its_fault(make, fault):
    with pytest.raises(fault):
        read(make())


def test_every_file_of_the_public_format_set_decodes_but_the_locked_one(data):
    refused = {}
    for path in sorted(path for path in (data / "formats").glob("*/*") if path.is_file()):
        source = Source(path.read_bytes())
        try:
            assert min(page_pixels(source, EXTRACTION, count_pages(source, EXTRACTION)).size) > 0
        except errors.QCueGraphError as error:
            refused[path.name] = error.code
    assert list(refused.values()) == ["locked_file"], refused


def test_easyocr_reads_the_page_too(tmp_path, monkeypatch):
    need(module="easyocr")
    (tmp_path / "model").symlink_to(Path(need(module="easyocr_en_models").origin).with_name("models"))
    monkeypatch.setenv("EASYOCR_MODULE_PATH", str(tmp_path))
    page = read(saved(CLEAN), extraction=ExtractionSettings.from_settings(Settings(ocr_engine="easyocr")))
    assert holds(evidence(page).values(), ANSWER)
    assert "Balance due" in page.texts


def test_slanted_labels_do_not_turn_an_upright_page():
    page = draw([("Votes by year, in hundreds", 60, 20), ("Support and oppose", 60, 70)], (1100, 620))
    label = draw([("Fourteenth of March in the year", 10, 10)], (500, 60)).rotate(42, expand=True, fillcolor=255)
    for column in range(5):
        page.paste(label, (40 + 150 * column, 180), ImageOps.invert(label))
    assert read(saved(page)).frame.angle == 0
