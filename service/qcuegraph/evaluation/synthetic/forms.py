"""Keys with their values, and the furniture of a page: letterhead, title, footer."""

from qcuegraph.evaluation.synthetic.sheet import Line, Sheet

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
    v, step = sheet.v, sheet.size * sheet.v.uniform(0.9, 1.3)
    if style == "inline":
        return sheet.put(f"{key} {value}", x)
    if style == "under":
        sheet.put(key, x, scale=v.uniform(0.7, 1))
        return sheet.put(value, x + v.choice([0, 0, sheet.size]), y=sheet.y + step)
    if style == "over":
        line = sheet.put(value, x)
        sheet.put(key.rstrip(":"), x + sheet.size, scale=0.8, y=sheet.y + step)
        return line
    if style == "before":
        line = sheet.put(value, x)
        sheet.put(key.rstrip(":"), max(line.x1 + sheet.size, x + tab))
        return line
    start = max(sheet.put(key, x).x1 + sheet.size * v.uniform(0.3, 3), x + tab)
    by_hand = v.chance(0.15)
    return sheet.put(value, start, scale=1.4 if by_hand else 1, y=sheet.y - by_hand * sheet.size * v.uniform(0.1, 0.6))


def fields(sheet: Sheet, rows: int) -> None:
    v = sheet.v
    columns = v.choice([1, 1, 2, 2, 3]) if sheet.span > 30 * sheet.size else 1
    style = v.one("beside|beside|beside|beside|beside|inline|inline|under|under|over|before")
    colon, case, tab = (
        v.one(":|:|"),
        v.choice([str.upper, str.title, str.capitalize]),
        v.choice([0, 0.4]) * sheet.span / columns,
    )
    spacing = v.uniform(1, 2) + 1.3 * (style in ("under", "over"))
    specs = iter(v.sample(FIELDS, len(FIELDS)))
    for _ in range(min(rows, len(FIELDS) // columns, int(sheet.room / spacing))):
        for column in range(columns):
            kind, keys, questions = next(specs)
            subject, x = v.phrase(1, 2), sheet.left + column * sheet.span / columns
            key = case(v.one(keys).format(subject))
            if v.chance(0.1):
                sheet.put(key + colon, x)
                continue
            place = [field(sheet, key + colon, v.maker(kind)(), x, style, tab)]
            while columns == 1 and kind == "text" and style == "beside" and v.chance(0.35):
                sheet.skip()
                place.append(sheet.put(v.phrase(2, 6), place[0].x0))
            named = sheet.refer(subject) if subject.lower() in key.lower() else ""
            by_key, by_kind = _BY_KEY.format(sheet.refer(key)), v.one(questions).format(named, key=key.lower())
            sheet.ask(by_key if v.chance(0.55) else by_kind, *place)
        sheet.skip(spacing)


def letterhead(sheet: Sheet, align: float, weight: float = 1) -> None:
    v, name = sheet.v, sheet.v.organisation()
    if v.chance(0.25):
        sheet.write(
            v.one(f"{v.coined()}|{v.letters(2, 4)}|{v.phrase(2, 3)}|{v.digits(3, 6)}"), v.random(), v.uniform(0.8, 2)
        )
    name, scale = name.upper() if v.chance(0.6) else name, v.choice([1, 1, 1.2, 1.5, 2])
    parts = name.rsplit(" ", 1) if v.chance(0.12) else [name]
    lines = [sheet.write(part, align, scale) for part in parts]
    noun = next((word for word in ("university", "institute", "association", "bank") if word in name.lower()), "")
    noun = noun or v.one(
        "company|company|company|organization|business|firm|vendor|shop|store|seller|merchant|supplier"
    )
    sheet.ask(
        f"What is the name of the {noun}|Which {noun} is this from|Which {noun} issued this|What is the {noun} name"
        f"|What is the name of the {noun} that issued this|Who issued this|Which {noun} is mentioned in the letterhead"
        f"|What name is at the top|What is the {noun} called",
        *lines,
        weight=2.5 * weight,
    )
    if v.chance(0.35):
        sheet.write(
            v.one(f"({v.digits(6)}-{v.letters(1)})|Co. Reg. No: {v.digits(7)}|Department of {v.text()}|{v.text()}"),
            align,
        )
    if v.chance(0.7):
        address = [sheet.write(part.upper() if name.isupper() else part, align) for part in v.address()]
        sheet.ask(
            f"What is the address of the {noun}|What is the address|Where is the {noun} located"
            f"|What is the {noun}'s address"
            f"|What is the address of the {noun} that issued this"
            f"|What is the location of {sheet.refer(name)}|Where is the {noun}",
            *address,
            weight=2 * weight,
        )
        sheet.ask(f"In which city is the {noun}|What is the zip code|Which state is it in", address[-1], weight=0.4)
    for kind, keys, questions in v.some([spec for spec in FIELDS if spec[0] in ("phone", "web")], 0, 2):
        key = v.one(keys)
        sheet.ask(questions.format(key=key), sheet.write(f"{key}: {v.maker(kind)()}", align), weight=0.7)
    sheet.topic = sheet.topic or name
    sheet.skip(v.uniform(0, 2))


def title(sheet: Sheet, weight: float = 2) -> None:
    v, align = sheet.v, sheet.v.choice([0, 0.5, 0.5])
    scale, case = v.choice([1, 1, 1.15, 1.4, 2]), v.choice([str.upper, str.title])
    parts = [v.phrase(2, 5) for _ in range(v.choice([1, 1, 1, 2, 3]))]
    if typed := v.chance(0.4):
        parts[-1] += " " + v.one(_KINDS_OF_DOCUMENT)
    lines = [sheet.write(case(part), align, scale) for part in parts]
    sheet.ask(
        "What is the title|What is the title of the document|What is the heading|What is the heading of the page"
        "|What is the main title|What is the name of the report|What is written in bold|What is the subject",
        *lines,
        weight=weight,
    )
    if typed:
        sheet.ask("What type of document is this|What kind of form is it", lines[-1], weight=0.6)
    if v.chance(0.3):
        line = sheet.write(v.one(f"{v.date()}|For the year ended {v.date()}"), align)
        sheet.ask("What is the date|Which year is mentioned|What is the year|When was it published", line)
    sheet.topic = parts[0]
    sheet.skip(v.uniform(0.3, 2))


def margins(sheet: Sheet) -> None:
    """Running heads, page numbers, filing stamps and specks."""
    v = sheet.v
    corners = [(row, align) for row in ("top", "bottom", "bottom") for align in (0, 0.5, 1)]
    used = dict.fromkeys(v.some(corners, 0, 4))
    for (row, align), kind in zip(
        used, v.sample(["page", "page", "date", "text", "code", "organisation", "web"], 4), strict=False
    ):
        number = v.randint(1, v.choice([9, 60, 300]))
        text = (
            v.one(f"{number}|{number}|- {number} -|Page {number}|Page {number} of {number + 3}")
            if kind == "page"
            else v.maker(kind)()
        )
        first = min(line.y0 for line in sheet.lines)
        y = (
            max(0, first - sheet.size * v.uniform(1.2, 3))
            if row == "top"
            else max(sheet.y, sheet.height * v.uniform(0.9, 0.96))
        )
        line = sheet.put(text, sheet.left + align * sheet.span, align, v.uniform(0.7, 1), y)
        where = f"at the {row} {({0: 'left', 0.5: '', 1: 'right'})[align]} {v.one('corner|of the page|')}"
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
    if v.chance(0.2):
        x, y = sheet.width * v.uniform(0.9, 0.95), sheet.height * v.uniform(0.7, 0.82)
        sheet.lines.append(Line(v.digits(9, 10), x, y, x + 1.3 * sheet.size, y + 7 * sheet.size))
    if v.chance(0.25):
        sheet.put(
            f"Source: https://{v.web()}/{v.code()}",
            sheet.width / 2,
            0.5,
            y=max(sheet.y + sheet.size, 0.975 * sheet.height),
        )
    for _ in range(v.choice([0, 0, 1, 3])):
        sheet.put(
            v.one(f"{v.letters(1, 3)}|{v.digits(1, 2)}|{v.coined()}"),
            v.random() * sheet.width,
            y=v.random() * sheet.height,
        )
