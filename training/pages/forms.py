"""Keys with their values, and the furniture of a page: letterhead, title, footer."""

from training.pages.sheet import Line, Sheet

# The kind of value, the keys printed for it, and questions that need not use the key's words.
FIELDS = (
    ("date", "Date|Dated|Date issued|Issue date", "What is the date|When was this issued|On what date was it written"),
    ("date", "Due date|Payment due|Deadline|Pay by|Due", "When is it due|What is the deadline|By when must it be paid"),
    ("date", "{} date|Date of {}|Date {}", "When is the {}|What is the date of {}"),
    ("time", "Time|Start time|{} time", "What is the time|At what time is it"),
    ("person", "Name|Contact|Attention|{} name|Name of {}", "What is the name of the {}|Who is the {}"),
    ("person", "Prepared by|Submitted by|Author|Signed", "Who prepared this|Who is the author|Who signed it"),
    ("person", "Approved by|{} by|Manager|{} director|Supervisor", "Who is the {key}|Who was it {key}"),
    (
        "organisation",
        "Company|Vendor|Supplier|Client|Agency|Institution",
        "What is the name of the company|Which {key} is it",
    ),
    ("street", "Address|Street|Mailing address", "What is the address|What is the street address"),
    ("town", "City|Location|Place|Site|Venue", "Where is it|Which city is it in|What is the location"),
    ("phone", "Phone|Tel|Telephone|Tel. No.|Phone #|Mobile", "What is the phone number|What is the contact number"),
    ("phone", "Fax|Fax No.|Facsimile", "What is the fax number|What is the fax no"),
    ("web", "Email|Website|E-mail|Online", "What is the {key} address|What is the email or website"),
    ("code", "{} No.|{} #|{} number|{} ID|{} code|Ref", "What is the {} number|What is the {} no|What is the {} id"),
    ("code", "{} No.|{} #|{} number", "What is the {} number"),
    ("money", "Amount|{} cost|{} fee|Total {}|{} budget|{}", "How much is the {key}|What is the {key} amount"),
    ("quantity", "Quantity|No. of {}|{}|Age|{} weight", "How many {} are there|What is the {key}"),
    ("percent", "{} rate|% {}|{}", "What is the percentage of {}"),
    ("duration", "Duration|{} period|Term|{}", "How long is the {key}"),
    *[("text", "{}", "What is the {}|Which {} is it")] * 6,
)
_BY_KEY = (
    "What is the {0}|What is the {0}|What is {0}|What is the value for {0}|What is written for {0}|{0}"
    "|What is the {0} name"
)
_KINDS_OF_DOCUMENT = "Report|Form|Request|Summary|Agreement|Notice|Application|Survey|Statement|Proposal|Voucher"


def field(sheet: Sheet, key: str, value: str, x: float, style: str, tab: float = 0) -> Line:
    """Writes one pair at the cursor, without moving it, and returns the line that holds the value."""
    values, step = sheet.values, sheet.size * sheet.values.uniform(0.9, 1.3)
    if style == "inline":
        return sheet.put(f"{key} {value}", x)
    if style == "under":
        sheet.put(key, x, scale=values.uniform(0.7, 1))
        return sheet.put(value, x + values.choice([0, 0, sheet.size]), y=sheet.y + step)
    if style == "over":
        line = sheet.put(value, x)
        sheet.put(key.rstrip(":"), x + sheet.size, scale=0.8, y=sheet.y + step)
        return line
    if style == "before":
        line = sheet.put(value, x)
        sheet.put(key.rstrip(":"), max(line.x1 + sheet.size, x + tab))
        return line
    start = max(sheet.put(key, x).x1 + sheet.size * values.uniform(0.3, 3), x + tab)
    by_hand = values.chance(0.15)
    return sheet.put(
        value, start, scale=1.4 if by_hand else 1, y=sheet.y - by_hand * sheet.size * values.uniform(0.1, 0.6)
    )


def fields(sheet: Sheet, rows: int) -> None:
    """Rows of keys with their values, in one to three columns."""
    values = sheet.values
    columns = values.choice([1, 1, 2, 2, 3]) if sheet.span > 30 * sheet.size else 1
    style = values.one("beside|beside|beside|beside|beside|inline|inline|under|under|over|before")
    colon, case, tab = (
        values.one(":|:|"),
        values.choice([str.upper, str.title, str.capitalize]),
        values.choice([0, 0.4]) * sheet.span / columns,
    )
    spacing = values.uniform(1, 2) + 1.3 * (style in ("under", "over"))
    specs = iter(values.sample(FIELDS, len(FIELDS)))
    for _ in range(min(rows, len(FIELDS) // columns, int(sheet.room / spacing))):
        for column in range(columns):
            kind, keys, questions = next(specs)
            subject, x = values.phrase(1, 2), sheet.left + column * sheet.span / columns
            key = case(values.one(keys).format(subject))
            if values.chance(0.1):
                sheet.put(key + colon, x)
                continue
            place = [field(sheet, key + colon, values.maker(kind)(), x, style, tab)]
            while columns == 1 and kind == "text" and style == "beside" and values.chance(0.35):
                sheet.skip()
                place.append(sheet.put(values.phrase(2, 6), place[0].x0))
            named = sheet.refer(subject) if subject.lower() in key.lower() else ""
            by_key, by_kind = _BY_KEY.format(sheet.refer(key)), values.one(questions).format(named, key=key.lower())
            sheet.ask(by_key if values.chance(0.55) else by_kind, *place)
        sheet.skip(spacing)


def letterhead(sheet: Sheet, align: float, weight: float = 1) -> None:
    """An organisation's name, perhaps with its address and its numbers."""
    values, name = sheet.values, sheet.values.organisation()
    if values.chance(0.25):
        sheet.write(
            values.one(f"{values.coined()}|{values.letters(2, 4)}|{values.phrase(2, 3)}|{values.digits(3, 6)}"),
            values.random(),
            values.uniform(0.8, 2),
        )
    name, scale = name.upper() if values.chance(0.6) else name, values.choice([1, 1, 1.2, 1.5, 2])
    parts = name.rsplit(" ", 1) if values.chance(0.12) else [name]
    lines = [sheet.write(part, align, scale) for part in parts]
    noun = next((word for word in ("university", "institute", "association", "bank") if word in name.lower()), "")
    noun = noun or values.one(
        "company|company|company|organization|business|firm|vendor|shop|store|seller|merchant|supplier"
    )
    sheet.ask(
        f"What is the name of the {noun}|Which {noun} is this from|Which {noun} issued this|What is the {noun} name"
        f"|What is the name of the {noun} that issued this|Who issued this|Which {noun} is mentioned in the letterhead"
        f"|What name is at the top|What is the {noun} called",
        *lines,
        weight=2.5 * weight,
    )
    if values.chance(0.35):
        sheet.write(
            values.one(
                f"({values.digits(6)}-{values.letters(1)})|Co. Reg. No: {values.digits(7)}"
                f"|Department of {values.text()}|{values.text()}"
            ),
            align,
        )
    if values.chance(0.7):
        address = [sheet.write(part.upper() if name.isupper() else part, align) for part in values.address()]
        sheet.ask(
            f"What is the address of the {noun}|What is the address|Where is the {noun} located"
            f"|What is the {noun}'s address|What is the {noun} address|{noun} address"
            f"|What is the address of the {noun} that issued this"
            f"|What is the location of {sheet.refer(name)}|Where is the {noun}",
            *address,
            weight=2 * weight,
        )
        sheet.ask(f"In which city is the {noun}|What is the zip code|Which state is it in", address[-1], weight=0.4)
    for kind, keys, questions in values.some([spec for spec in FIELDS if spec[0] in ("phone", "web")], 0, 2):
        key = values.one(keys)
        sheet.ask(questions.format(key=key), sheet.write(f"{key}: {values.maker(kind)()}", align), weight=0.7)
    sheet.topic = sheet.topic or name
    sheet.skip(values.uniform(0, 2))


def title(sheet: Sheet, weight: float = 2) -> None:
    values, align = sheet.values, sheet.values.choice([0, 0.5, 0.5])
    scale, case = values.choice([1, 1, 1.15, 1.4, 2]), values.choice([str.upper, str.title])
    parts = [values.phrase(2, 5) for _ in range(values.choice([1, 1, 1, 2, 3]))]
    if typed := values.chance(0.4):
        parts[-1] += " " + values.one(_KINDS_OF_DOCUMENT)
    lines = [sheet.write(case(part), align, scale) for part in parts]
    sheet.ask(
        "What is the title|What is the title of the document|What is the heading|What is the heading of the page"
        "|What is the main title|What is the name of the report|What is written in bold|What is the subject",
        *lines,
        weight=weight,
    )
    if typed:
        sheet.ask("What type of document is this|What kind of form is it", lines[-1], weight=0.6)
    if values.chance(0.3):
        line = sheet.write(values.one(f"{values.date()}|For the year ended {values.date()}"), align)
        sheet.ask("What is the date|Which year is mentioned|What is the year|When was it published", line)
    sheet.topic = parts[0]
    sheet.skip(values.uniform(0.3, 2))


def margins(sheet: Sheet) -> None:
    """Running heads, page numbers, filing stamps and specks."""
    values = sheet.values
    corners = [(row, align) for row in ("top", "bottom", "bottom") for align in (0, 0.5, 1)]
    used = dict.fromkeys(values.some(corners, 0, 4))
    for (row, align), kind in zip(
        used, values.sample(["page", "page", "date", "text", "code", "organisation", "web"], 4), strict=False
    ):
        number = values.randint(1, values.choice([9, 60, 300]))
        text = (
            values.one(f"{number}|{number}|- {number} -|Page {number}|Page {number} of {number + 3}")
            if kind == "page"
            else values.maker(kind)()
        )
        first = min(line.y0 for line in sheet.lines)
        y = (
            max(0, first - sheet.size * values.uniform(1.2, 3))
            if row == "top"
            else max(sheet.y, sheet.height * values.uniform(0.9, 0.96))
        )
        line = sheet.put(text, sheet.left + align * sheet.span, align, values.uniform(0.7, 1), y)
        where = f"at the {row} {({0: 'left', 0.5: '', 1: 'right'})[align]} {values.one('corner|of the page|')}"
        noun = {"page": "page number", "code": "number", "organisation": "company name", "web": "website"}.get(
            kind, kind
        )
        sheet.ask(f"What is the {noun} {where}|What is written {where}", line, weight=0.5)
        if kind not in ("text", "code"):
            sheet.ask(
                f"What is the {noun}|What is the {noun.replace('number', 'no')} mentioned",
                line,
                weight=1.5 if kind == "page" else 0.6,
            )
    if values.chance(0.2):
        x, y = sheet.width * values.uniform(0.9, 0.95), sheet.height * values.uniform(0.7, 0.82)
        sheet.lines.append(Line(values.digits(9, 10), x, y, x + 1.3 * sheet.size, y + 7 * sheet.size))
    if values.chance(0.25):
        sheet.put(
            f"Source: https://{values.web()}/{values.code()}",
            sheet.width / 2,
            0.5,
            y=max(sheet.y + sheet.size, 0.975 * sheet.height),
        )
    for _ in range(values.choice([0, 0, 1, 3])):
        sheet.put(
            values.one(f"{values.letters(1, 3)}|{values.digits(1, 2)}|{values.coined()}"),
            values.random() * sheet.width,
            y=values.random() * sheet.height,
        )
