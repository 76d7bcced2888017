"""Tables, generated or from TAT-QA, and bills with their totals."""

import textwrap

from training.pages import forms
from training.pages.prose import Paragraph, reported_answers
from training.pages.sheet import Line, Sheet

Cell = list[Line]
_OPENINGS = {
    "person": "Who is the",
    "date": "When is the",
    "time": "At what time is the",
    "percent": "What is the percentage of",
    "money": "How much is the",
}


def grid(sheet: Sheet, rows: list[list[str]]) -> list[list[Cell]]:
    """Lays out rows of text. A cell wraps where its column is narrow; an empty one has no lines."""
    values = sheet.values
    longest = [max(5, min(38, max(len(row[at]) for row in rows[1:] or rows))) + 4 for at in range(len(rows[0]))]
    widths = [length * min(sheet.span / sum(longest), 2.5 * sheet.size * sheet.letter) for length in longest]
    align, spacing = values.choice([0, 0.5, 1, 1]), values.choice([0, 0, 0.2, 0.7])
    cells: list[list[Cell]] = []
    has_lone_signs = align == 1 and values.chance(0.6)
    for row in rows:
        cells.append([])
        x = sheet.left
        for at, (text, width) in enumerate(zip(row, widths, strict=True)):
            if at and has_lone_signs and text.startswith("$"):
                sheet.put(values.one("$|$|S|s"), x)
                text = text.removeprefix("$")
            parts = textwrap.wrap(text, max(5, int(width / sheet.size / sheet.letter) - 2), break_long_words=False)[:4]
            side = align if at else 0
            cells[-1].append(
                [
                    sheet.put(part, x + side * (width - sheet.size), side, y=sheet.y + line * sheet.size)
                    for line, part in enumerate(parts)
                ]
            )
            x += width
        sheet.y += (max(1, *map(len, cells[-1])) - 1) * sheet.size
        sheet.skip(1 + spacing)
    sheet.skip()
    return cells


def table(sheet: Sheet) -> None:
    """A table of random cells, perhaps with a caption, and questions by row and column."""
    values = sheet.values
    caption = values.text() if values.chance(0.5) else ""
    if caption:
        number, align = values.randint(1, 12), values.choice([0, 0.5])
        numbered = sheet.write(f"Table {number}", align) if values.chance(0.4) else None
        line = sheet.write(caption if numbered or values.chance(0.5) else f"Table {number}. {caption}", align)
        sheet.ask(
            f"What is the title of table {number}|What is the heading of the table|What does the table show",
            line,
            weight=0.6,
        )
        if numbered:
            sheet.ask("What is the table number|Which table is this", numbered, weight=0.5)
    count = values.randint(1, max(1, min(8, int(sheet.span / sheet.size / 7))))
    numeric = values.chance(0.65)
    kinds = [
        values.one(
            "quantity|quantity|quantity|money|percent" if numeric else "quantity|money|date|person|text|code|town|time"
        )
        for _ in range(count)
    ]
    year = int(values.year())
    dated = numeric and values.chance(0.25)
    headers = [str(year - at) if dated else values.cased(values.phrase(1, 3)) for at in range(count)]
    label_kind, stub = (
        values.one("text|text|text|text|person|coined|town|date|code|year|time"),
        values.cased(values.word()),
    )
    rows = [[stub if values.chance(0.7) else "", *headers]]
    rows += [
        [values.maker(label_kind)(), *(values.maker(kind)() if values.chance(0.93) else "" for kind in kinds)]
        for _ in range(max(2, min(int(sheet.room / 1.5), values.randint(2, values.choice([6, 12, 28])))))
    ]
    if numeric and values.chance(0.3):
        rows[-1][0] = values.one("Total|TOTAL|Mean|Grand Total")
    if values.chance(0.2):
        sheet.write(values.text(), 0.65)
    serial = values.chance(0.15)
    cells = grid(sheet, [[f"{at}." if at else "No.", *row] for at, row in enumerate(rows)] if serial else rows)
    cells = [row[serial:] for row in cells]
    for _ in range(6):
        row, column = values.randrange(1, len(rows)), values.randint(1, count)
        if not cells[row][column]:
            continue
        label, header = sheet.refer(rows[row][0]), sheet.refer(rows[0][column]) if values.chance(0.9) else values.word()
        opening = _OPENINGS.get(kinds[column - 1], "What is the") if values.chance(0.6) else "What is the"
        noun, within = (
            stub.lower() if values.chance(0.35) else "",
            f" in {sheet.refer(caption)}" if caption and values.chance(0.25) else "",
        )
        sheet.ask(
            (
                f"{opening} {header} of {noun} {label}{within}|{opening} {header} for {label} {noun}{within}"
                f"|{opening} {label} in {header}{within}"
            )
            + (
                f"|How many {header} does {label} have|What is the no. of {header} in {noun} {label}"
                if kinds[column - 1] == "quantity"
                else ""
            ),
            *cells[row][column],
            weight=0.9,
        )
        who = "Who" if label_kind == "person" else f"Which {stub.lower()}"
        sheet.ask(
            f"{who} has {header} {rows[row][column]}|{who} has {rows[row][column]} as {header}",
            *cells[row][0],
            weight=0.15,
        )
    for word, at in ("first", 1), ("second", 2), ("last", -1):
        column = values.randint(0, count)
        if cells[at][column] and rows[0][column]:
            sheet.ask(
                f"What is the {word} {rows[0][column]} in the table|What is the {rows[0][column]} of the {word} {stub}",
                *cells[at][column],
                weight=0.2,
            )


def annual_report(sheet: Sheet) -> None:
    """One of TAT-QA's excerpts, with the lookups that its annotators wrote."""
    values = sheet.values
    report = values.choice(values.reports)
    rows: list[list[str]] = report["table"]["table"]
    texts = [part["text"] for part in report["paragraphs"] if part["text"].strip()]
    cut = values.randint(0, min(3, len(texts)))
    paragraphs = [Paragraph(sheet, text) for text in texts[:cut]]
    cells = grid(sheet, rows)
    paragraphs += [Paragraph(sheet, text) for text in texts[cut:] if sheet.room > 2]
    for question in report["questions"]:
        for answer in reported_answers(question):
            bare = answer.strip("$%() ")
            places = [
                cell
                for texts_, row in zip(rows, cells, strict=True)
                for text, cell in zip(texts_, row, strict=True)
                if cell and text.strip("$%() ") == bare
            ]
            places += [place for part in paragraphs if len(answer) > 2 and (place := part.holding(answer))]
            if 0 < len(places) < 4:
                sheet.ask(
                    question["question"].rstrip("? ").replace("|", " "),
                    *places[0],
                    others=[place[0] for place in places[1:]],
                    weight=3,
                )


def bill(sheet: Sheet) -> None:
    """A till receipt or an invoice."""
    values = sheet.values
    narrow = sheet.span < 30 * sheet.size
    noun = "receipt" if narrow else values.one("invoice|bill")
    forms.letterhead(sheet, 0.5 if narrow else values.choice([0, 0, 1]), weight=1.3)
    if values.chance(0.4):
        sheet.write(f"{values.one('GST ID|VAT No|Tax ID|GST Reg No')}: {values.digits(9, 12)}", 0.5 * narrow)
    if values.chance(0.8):
        sheet.write(
            values.one("TAX INVOICE|INVOICE|Invoice|RECEIPT|CASH BILL|Simplified Tax Invoice"),
            0.5,
            values.uniform(1, 1.6),
        )
    date_late = narrow and values.chance(0.3)
    _bill_details(sheet, noun, dated=not date_late)
    prices = [round(10 ** values.uniform(0, 1.8 if narrow else 3.3), 2) for _ in range(values.randint(1, 7))]
    sign = values.one("|||$|RM |€")
    rows = [
        [
            values.one("Description|Item|ITEM"),
            values.one("Qty|QTY"),
            values.one("Price|U.Price|Rate"),
            values.one("Amount|Total|TOTAL"),
        ]
    ]
    for price in prices:
        units = values.choice([1, 1, 1, 2, 4])
        rows.append([values.text(), str(units), f"{price / units:.2f}", f"{sign}{price:,.2f}"])
    cells = grid(sheet, rows)
    row, column = values.randrange(1, len(rows)), values.randint(1, 3)
    item = sheet.refer(rows[row][0])
    sheet.ask(
        [
            f"How many {item} were bought|What is the quantity of {item}",
            f"What is the unit price of {item}",
            f"What is the amount for {item}|How much was {item}",
        ][column - 1],
        *cells[row][column],
    )
    _totals(sheet, noun, sum(prices), sign)
    if date_late:
        _bill_date(sheet, noun, "inline", sheet.left)
        sheet.skip()
    for text in values.some(
        [
            "Thank you. Please come again",
            "Goods sold are not returnable",
            f"Keep this {noun} as proof of purchase",
            "Exchange within 7 days from date of purchase",
            "Make cheques payable to the company",
            values.web(),
            values.text(),
        ],
        0,
        4,
    ):
        sheet.write(values.cased(text), 0.5)


def _bill_date(sheet: Sheet, noun: str, style: str, x: float) -> None:
    values = sheet.values
    key, value = (
        values.one(f"Date:|Date|DATE :|{noun.title()} date:|Issued|"),
        values.date() + values.one(f"| {values.time()}"),
    )
    sheet.ask(
        f"What is the date of this {noun}|What is the {noun} date|When was the purchase made"
        f"|On what day was it bought|When was this {noun} issued|What is the date",
        forms.field(sheet, key, value, x, style if key else "inline"),
        weight=2.5,
    )


def _parties(sheet: Sheet) -> None:
    """The customer, and perhaps where the goods go, side by side."""
    values, top, bottom = sheet.values, sheet.y, sheet.y
    parties = [
        (
            "Bill to:|BILL TO|Sold To:|Customer|Invoice to|Billing address:|Bill to address|",
            "customer|buyer|client|billing|recipient",
        ),
        ("Ship to:|SHIP TO|Deliver to|Shipping address", "shipping|delivery|ship to"),
    ]
    for column, (keys, nouns) in enumerate(parties):
        noun, x = values.one(nouns), sheet.left + column * sheet.span / 2
        ask_address = f"What is the {noun} address|{noun} address"
        if column and values.chance(0.5):
            sheet.ask(ask_address, weight=0.4)
            continue
        key, name = values.one(keys), values.choice([values.person, values.organisation])()
        texts = [key] * bool(key) + [name, *values.address()]
        lines = [sheet.put(text, x, y=top + at * sheet.size * sheet.pitch) for at, text in enumerate(texts)][
            bool(key) :
        ]
        sheet.ask(ask_address, *lines[1:], weight=1.5)
        if not column:
            sheet.ask("Who is the customer|To whom is it addressed|Who is being billed|Who is the buyer", lines[0])
        bottom = max(bottom, lines[-1].y1)
    sheet.y = bottom + sheet.size


def _bill_details(sheet: Sheet, noun: str, dated: bool) -> None:
    values = sheet.values
    style, x = values.one("inline|beside|beside"), sheet.left + values.choice([0, 0, 0.5]) * sheet.span
    if noun != "receipt":
        _parties(sheet)
    number = values.one(f"{noun.title()} No:|{noun.title()} #|Inv No.|Doc No :|Number")
    details = [
        (number, values.code(), f"What is the {noun} number|What is the {noun} no|What is the reference of this {noun}")
    ]
    optional = [
        ("Cashier:", values.coined(), "Who was the cashier"),
        ("Time:", values.time(), "At what time was it"),
        ("Order No:", values.code(), "What is the order number"),
        ("Terms:", values.duration(), "What are the payment terms"),
        (
            values.one("Due date:|Payment due|Pay by:"),
            values.date(),
            "When is payment due|What is the due date|By when must I pay",
        ),
    ]
    details += values.some(optional, 0, 4)
    for key, _, questions in optional:
        if all(key != printed for printed, _, _ in details):
            sheet.ask(questions, weight=0.5)
    date_at = values.randrange(len(details)) if dated else -1
    for at, (key, value, questions) in enumerate(details):
        sheet.ask(questions, forms.field(sheet, key, value, x, style), weight=1.5 if key == number else 0.6)
        sheet.skip()
        if at == date_at:
            _bill_date(sheet, noun, style, x)
            sheet.skip()


def _totals(sheet: Sheet, noun: str, net: float, sign: str) -> None:
    values = sheet.values
    tax = net * values.choice([0, 0.06, 0.06, 0.2])
    total = round((net + tax) * 20) / 20 if values.chance(0.4) else net + tax
    tendered = values.choice([total, -(-total // 10) * 10, -(-total // 50) * 50])
    ask_total = (
        f"What is the total amount of this {noun}|What is the total|How much was paid in all"
        "|How much did I spend|How much do I owe"
        f"|What is the amount due|What did it all come to|What is the final amount|How much is the {noun}"
        "|How much did the customer pay|What was the total cost"
    )
    rows = [
        (0.3, values.one("Total Qty|Total Items|Item Count"), 0, ""),
        (
            0.7,
            values.one("Subtotal|Sub Total|Total (Excluding GST)|Net amount|Total"),
            net,
            "What is the subtotal|What is the amount before tax",
        ),
        (0.3, "Discount", 0, "What is the discount"),
        (
            0.7,
            values.one("Tax|GST 6%|VAT 20%|Total GST|Sales tax"),
            tax,
            "How much is the tax|What is the tax amount|How much VAT was charged",
        ),
        (0.3, values.one("Total Incl. GST|Total Sales|Total Amount"), net + tax, ""),
        (0.3, values.one("Rounding|Rounding Adj"), 0.02, ""),
        (
            1.0,
            values.one(
                "Total|TOTAL|Total|Grand Total|Total Due|Amount Due|Balance due|Nett Total|Total Payable"
                "|Total (Inclusive of GST)|Amount"
            ),
            total,
            ask_total,
        ),
    ]
    if noun == "receipt":
        rows += [
            (0.9, values.one("Cash|CASH|Paid|Tendered|Visa"), tendered, "How much cash was tendered"),
            (0.8, "Change", tendered - total, "How much change was given"),
        ]
        rows += [(0.4, values.one("GST Summary|SR 6%"), net, ""), (0.3, "Total", values.choice([net, tax]), "")]
    x, colon, inline = sheet.left + values.choice([0, 0.3, 0.5]) * sheet.span, values.one(":|"), values.chance(0.12)
    written: list[tuple[Line, float, str]] = []
    for likelihood, key, amount, questions in rows:
        if values.chance(likelihood):
            value, scale = f"{sign}{amount:,.2f}", values.choice([1, 1, 1.3]) if questions == ask_total else 1
            line = sheet.put(f"{key}{colon} {value}" if inline else key + colon, x, scale=scale)
            written.append((line if inline else sheet.put(value, sheet.right, 1, scale), amount, questions))
            sheet.skip(scale)
    for line, amount, questions in written:
        if questions:
            repeats = [other for other, same, _ in written if abs(same - amount) < 0.005 and other is not line]
            sheet.ask(questions, line, others=repeats, weight=4 if questions == ask_total else 0.5)
    sheet.skip()
