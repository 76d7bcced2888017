"""Requests and files that are within the upload limit, and that could take far more memory than their size."""

import io
import json
import random
import struct

import pikepdf
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from tests.support.pages import NOTE, draw, pdf_of, saved
from tests.support.reader import as_url, chat

MB = 1 << 20
HUGE_POINTS, HUGE_PX = 3900, 10_900  # the side of a page that is just under the limit on pixels


def repeated(item, size):
    """A JSON list of about `size` bytes."""
    return b"[" + (item + b",") * (size // (len(item) + 1)) + item + b"]"


def with_lines(lines):
    return {"url": "/documents", "files": {"file": saved(draw()), "lines": lines}}


def page_with_lines(page):
    """A file and its `lines`, for one of `large_pages`. Each line is inked, so that the service believes it."""
    image = Image.new("1", (page.frame.width, page.frame.height), 1)
    boxes = page.quads[:, ::2].reshape(-1, 4).tolist()
    for left, top, right, bottom in boxes:
        ImageDraw.Draw(image).line((left, top, right, bottom), fill=0)
    lines = [{"text": text, "box": box} for text, box in zip(page.texts, boxes, strict=True)]
    return {"file": saved(image), "lines": json.dumps(lines).encode()}


def unknown_options(count):
    query = {"document": "0", "question": "?"} | {f"{number:x}": 0 for number in range(count)}
    return {"url": "/observe", "content": json.dumps(query, separators=(",", ":")).encode()}


def to_sidecar(body):
    return {"url": "/v1/chat/completions", "content": body if isinstance(body, bytes) else json.dumps(body).encode()}


def chat_with(field, value):
    """A page and a question, and one more field, whose value is given as JSON."""
    return to_sidecar(json.dumps(chat(saved(draw()))).encode()[:-1] + b', "%b": %b}' % (field.encode(), value))


def empty_messages(size):
    first = json.dumps(chat(saved(draw()))["messages"][0]).encode()
    return to_sidecar(b'{"model": "qwen2.5-vl", "messages": [%b, %b}' % (first, repeated(b"{}", size)[1:]))


def many_pdfs(count, pages):
    files = [as_url(pdf_of([[(f"File {number}", 60, 60)]] * pages), "application/pdf") for number in range(count)]
    content = [{"type": "file", "file": {"file_data": file}} for file in files]
    return to_sidecar({"model": "qwen2.5-vl", "messages": [{"role": "user", "content": content}]})


def sheet(*pages, side=HUGE_POINTS, font_size=10, angle=0):
    """A PDF with a square page for each list of rows, which stand in its middle."""
    canvas = Canvas(out := io.BytesIO(), (side, side))
    for rows in pages:
        canvas.translate(side / 2, side / 2)
        canvas.rotate(angle)
        canvas.setFont("Helvetica", font_size)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                canvas.drawString(10 * font_size * column, -1.5 * font_size * row, cell)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def huge_image(corner=1000):
    image = Image.new("RGB", (HUGE_PX, HUGE_PX), "ivory")
    image.paste(draw().resize((3600, 2480)), (corner, corner))
    return saved(image, compress_level=1)


def tiff_of_empty_pages(count):
    """Each page is a directory that gives a size, and they all share one pixel."""
    entries = b"".join(
        struct.pack("<HHII", tag, 4, 1, value) for tag, value in [(256, 1), (257, 1), (273, 8), (279, 1)]
    )
    step = 2 + len(entries) + 4
    following = [10 + step * page for page in range(1, count)] + [0]
    return b"II*\0\n\0\0\0\0\0" + b"".join(b"\4\0" + entries + struct.pack("<I", start) for start in following)


def padded_png(size, tag=""):
    """A page that is quick to read, in a file of this size."""
    page = io.BytesIO()
    Image.new("L", (64, 64), "white").save(page, "PNG")
    return page.getvalue() + random.Random(tag).randbytes(size)


def padded_pdf(size, tag=""):
    """Likewise, with text."""
    with pikepdf.open(io.BytesIO(pdf_of([NOTE]))) as pdf:
        pdf.Root.Padding = pdf.make_stream(random.Random(tag).randbytes(size))
        pdf.save(out := io.BytesIO(), compress_streams=False)
    return out.getvalue()
