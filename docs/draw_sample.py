"""Draws the sample invoice: python docs/draw_sample.py service/qcuegraph/api/inspector/sample.png"""

import sys

from PIL import Image, ImageDraw, ImageFont

ITEMS = [
    ("Oak shelf, 80 cm", 6, 42.50),
    ("Steel bracket, pair", 12, 8.75),
    ("Wall rail, 2 m", 4, 31.00),
    ("Glass cabinet door", 2, 118.00),
    ("Drawer runner set", 8, 14.25),
    ("Fitting on site, hours", 7, 48.00),
]
TERMS = [
    "Payment is by bank transfer, quoting the invoice number. Late payments",
    "bear interest at 1.5% a month. Fittings carry a warranty of five years",
    "from delivery. Unopened goods may be returned within 21 days.",
]


def draw_sample() -> Image.Image:
    page = Image.new("L", (1700, 2200), 255)
    pen = ImageDraw.Draw(page)

    def write(x: int, y: int, text: str, size: int = 32, anchor: str = "la") -> None:
        pen.text((x, y), text, fill=20, font=ImageFont.load_default(size), anchor=anchor)

    write(150, 140, "Example Joinery Ltd", 60)
    write(1550, 140, "INVOICE", 60, "ra")
    for row, text in enumerate(["14 Sample Street", "Springfield, IL 62701", "Phone: (217) 555-0142"]):
        write(150, 240 + 46 * row, text)
    details = {
        "Invoice number": "EJ-20417",
        "Invoice date": "March 3, 2026",
        "Due date": "April 2, 2026",
        "Order number": "PO-7731",
    }
    for row, (key, value) in enumerate(details.items()):
        write(980, 480 + 52 * row, key)
        write(1550, 480 + 52 * row, value, anchor="ra")
    for row, text in enumerate(["Bill to:", "Placeholder Books Inc.", "902 Demo Avenue", "Dayton, OH 45402"]):
        write(150, 480 + 52 * row, text)

    rows = [("Description", "Quantity", "Unit price", "Amount")]
    rows += [(name, str(count), f"${price:,.2f}", f"${count * price:,.2f}") for name, count, price in ITEMS]
    for row, (name, *cells) in enumerate(rows):
        write(150, 820 + 76 * row, name)
        for x, cell in zip((950, 1250, 1550), cells, strict=True):
            write(x, 820 + 76 * row, cell, anchor="ra")
        pen.line((150, 878 + 76 * row, 1550, 878 + 76 * row), fill=190 if row else 20, width=2)

    net = sum(count * price for _, count, price in ITEMS)
    totals = {"Subtotal": net, "Sales tax (8%)": 0.08 * net, "Deposit paid": 300, "Balance due": 1.08 * net - 300}
    for row, (key, amount) in enumerate(totals.items()):
        write(980, 1420 + 64 * row, key)
        write(1550, 1420 + 64 * row, f"${amount:,.2f}", anchor="ra")
    write(150, 1790, "Terms", 38)
    for row, text in enumerate(TERMS):
        write(150, 1856 + 44 * row, text, 30)
    write(850, 2090, "Page 1 of 1", 26, "ma")
    return page


if __name__ == "__main__":
    draw_sample().save(sys.argv[1], optimize=True, dpi=(200, 200))
