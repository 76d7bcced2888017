"""Requests that are within the upload limit, and that would take far more than their size to parse."""

import io
import json
import random

import pikepdf
from PIL import Image, ImageDraw

from tests.support.pages import NOTE, draw, pdf_of, saved
from tests.support.reader import as_url, chat

MB = 1 << 20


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
