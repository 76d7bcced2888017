"""Running text: paragraphs, sections, lists, letters and loose captions."""

import re
import textwrap

from qcuegraph.evaluation.synthetic.forms import field
from qcuegraph.evaluation.synthetic.sheet import Line, Sheet
from qcuegraph.selection.question import STOP_WORDS

# What may be set into a sentence, and how it is asked for.
_FACTS = (
    ("person", "Who|Who|By whom|What is the name of the person who"),
    ("date", "When|On what date|In which year"),
    ("locality", "Where|In which city"),
    ("town", "Where|In which state|Which place"),
    ("organisation", "Which company|What is the name of the organization|Who"),
    ("money", "How much|What is the cost of|What amount"),
    ("quantity", "How many|What is the number of|What was the"),
    ("percent", "What percentage|What %"),
    ("duration", "How long|How many days|For what period"),
    ("coined", "Which|What is the name of the|Which brand|What"),
    ("phrase", "What|Which|What is|What kind of|Why"),
    ("phrase", "What|Which|What are|How"),
)
_ROLES = "President|Chairman|Director|Secretary|Manager|Editor|Treasurer|Vice President|Chief|Coordinator"


class Paragraph:
    """Text wrapped at the cursor."""

    def __init__(self, sheet: Sheet, text: str) -> None:
        self.text = " ".join(text.split())
        parts = textwrap.wrap(
            self.text,
            max(16, int(sheet.span / sheet.size / sheet.letter)),
            break_on_hyphens=False,
            break_long_words=False,
        )
        self.lines = [sheet.write(part) for part in parts[: max(1, int(sheet.room))]]
        self._lengths = [len(line.text) + 1 for line in self.lines]
        sheet.skip(sheet.v.choice([0.3, 0.8, 1]))

    def holding(self, answer: str) -> list[Line]:
        start, at, found = self.text.find(answer), 0, []
        for line, length in zip(self.lines, self._lengths, strict=True):
            if start >= 0 and at < start + len(answer) and start < at + length - 1:
                found.append(line)
            at += length
        return found


def paragraph(sheet: Sheet, heading: str = "") -> None:
    """A report's paragraph with facts set into it, each asked for by the words around it."""
    v = sheet.v
    words = v.choice(v.paragraphs).split()[: v.randint(12, 110)]
    words = [v.word() if word.islower() and len(word) > 4 and v.chance(0.35) else word for word in words]
    facts = {v.randrange(len(words)): v.choice(_FACTS) for _ in range(1 + len(words) // 30)}
    for at, (kind, _) in facts.items():
        words[at] = v.maker(kind)()
    short = ""
    if v.chance(0.15):
        long = " ".join(v.word().title() for _ in range(v.randint(2, 4)))
        short = "".join(filter(str.isupper, long))
        words[v.randrange(len(words))] += f" {long} ({short})"
        words[v.randrange(len(words))] += f" {short}"
    written = Paragraph(sheet, " ".join(words))
    if short and (place := written.holding(f"{long} ({short})")):
        sheet.ask(
            f"What is the full form of {short}|What does {short} stand for|What is {short}"
            f"|What is the abbreviation of {long}",
            *place,
        )
    for at, (_, openings) in facts.items():
        reach = v.choice([(6, 0), (0, 6), (5, 5), (12, 3), (3, 12), (22, 6)])
        around = words[max(0, at - reach[0]) : at] + words[at + 1 : at + 1 + reach[1]]
        content = [word for word in around if word.lower() not in STOP_WORDS]
        share = v.uniform(1.5, 6) / max(1, len(content))
        cues = [v.relative(word) if v.chance(0.15) else word for word in content if v.chance(share)]
        if heading and v.chance(0.25):
            cues.append("for " + sheet.refer(heading))
        if cues and (place := written.holding(words[at])):
            sheet.ask(f"{v.one(openings)} {' '.join(cues).replace('|', '')}", *place, weight=0.7)


def section(sheet: Sheet) -> None:
    v, heading = sheet.v, ""
    if v.chance(0.6):
        heading = v.text()
        line = sheet.write(v.one("||1. |II. |B. ") + heading, scale=v.choice([1, 1, 1.2]))
        sheet.skip(v.choice([0, 0.5]))
    start = len(sheet.lines)
    if v.chance(0.7):
        paragraph(sheet, heading)
    else:
        _items(sheet, heading)
    if heading:
        mention = sheet.refer(" ".join(v.choice(sheet.lines[start:]).text.split()[:4]))
        sheet.ask(
            f"Under which heading is {mention}|Which section does {mention} belong to|Which category has {mention}",
            line,
            weight=0.35,
        )


def _items(sheet: Sheet, heading: str) -> None:
    v, bullet, kind = sheet.v, sheet.v.one("• |- |{}. ||"), sheet.v.one("text|text|person|organisation")
    lines = [
        sheet.put(
            bullet.format(at + 1) + v.maker(kind)(), sheet.left + sheet.size, y=sheet.y + at * sheet.size * sheet.pitch
        )
        for at in range(v.randint(2, 6))
    ]
    sheet.skip(len(lines) + 1)
    if heading:
        name, what = sheet.refer(heading), "Who" if kind == "person" else "What"
        sheet.ask(
            f"{what} is the first {v.one('item|point|name|')} under {name}|{what} is listed first in {name}",
            lines[0],
            weight=0.5,
        )
        sheet.ask(f"{what} is the last {v.one('item|point|')} under {name}", lines[-1], weight=0.25)
        sheet.ask(f"{what} is the second {v.one('item|point|')} under {name}", lines[1], weight=0.25)
        sheet.ask(f"{what} are the {name}|What is the {name}", *lines, weight=0.5)


def signature(sheet: Sheet, align: float) -> Line:
    """A name with its role above, below or after it."""
    v, name, role = sheet.v, sheet.v.person(), sheet.v.one(_ROLES) + sheet.v.one(f"|| of {sheet.v.word().title()}")
    if v.chance(0.25):
        named = titled = sheet.write(f"{name}, {role}", align)
    elif v.chance(0.75):
        named, titled = sheet.write(name, align), sheet.write(role, align)
    else:
        titled, named = sheet.write(role, align), sheet.write(name, align)
    sheet.ask(f"Who is the {role}|What is the name of the {role}", named, weight=0.8)
    sheet.ask(
        f"What is the designation of {name}|What is the title of {name}|Who is {name}|What position does {name} hold",
        titled,
        weight=0.6,
    )
    sheet.skip(v.uniform(0.5, 1.5))
    return named


_ASK_DATE = "What is the date|What is the date of the letter|When was this written|What is the date on the document"
_ASK_SENDER = "Who sent this|Who wrote the letter|Who is the sender|Who is this from|From whom is it|Who signed this"
_ASK_RECIPIENT = "To whom is this addressed|Who is the letter addressed to|Who is the recipient|To whom was it sent"
_ASK_SUBJECT = "What is the subject|What is the subject of this letter|What is the topic|What is this regarding"
_ASK_COPY = "Who is in cc|Who is marked in the cc|Who got a copy"


def letter(sheet: Sheet) -> None:
    v = sheet.v
    sheet.ask(_ASK_DATE, sheet.write(v.date(), v.choice([0, 0.5, 1])), weight=2)
    sheet.skip(2)
    name = v.person()
    to = sheet.write(name)
    firm = sheet.write(v.organisation())
    address = [sheet.write(part) for part in v.address()]
    sheet.ask(f"Where does {name} work|Which company is {name} from", firm, weight=0.5)
    sheet.ask(f"What is the address of {name}|Where is {sheet.refer(firm.text)} located", *address, weight=0.5)
    sheet.skip()
    if v.chance(0.3):
        sheet.ask(_ASK_SUBJECT, sheet.write(f"{v.one('Re|RE|Subject')}: {v.text()}"))
    sheet.ask(_ASK_RECIPIENT, to, others=[sheet.write(f"Dear {name.split()[-1]}:")], weight=2)
    sheet.skip(0.5)
    while sheet.room > 14 and v.chance(0.8):
        paragraph(sheet)
    align = v.choice([0, 0.7])
    sheet.write(v.one("Sincerely,|Sincerely yours,|Very truly yours,|Best regards,|Thanks,"), align)
    sheet.skip(2)
    sheet.ask(_ASK_SENDER, signature(sheet, align), weight=2)
    if v.chance(0.4):
        sheet.ask(_ASK_COPY, field(sheet, "cc:", v.person(), sheet.left, v.one("inline|beside|under")))
        sheet.skip(2)


def memo(sheet: Sheet) -> None:
    v = sheet.v
    line = sheet.write(
        v.cased(v.one("memorandum|inter-office correspondence|fax transmittal|memo|message")), 0.5, v.uniform(1, 1.6)
    )
    sheet.ask(
        "What type of document is this|What kind of communication is this|What is the title|What is the heading", line
    )
    sheet.skip()
    style, tab, case = v.one("inline|beside|beside"), v.uniform(4, 8) * sheet.size, v.choice([str.upper, str.title])
    rows = [
        ("to:", v.person(), _ASK_RECIPIENT),
        ("from:", v.person(), _ASK_SENDER),
        (v.one("subject:|re:"), v.text(), _ASK_SUBJECT),
    ]
    rows += v.some([("cc:", v.person(), _ASK_COPY)], 0, 1)
    if v.chance(0.5):
        rows.insert(v.randrange(4), (v.one("date:|sent:"), v.date(), _ASK_DATE))
    else:
        sheet.ask(
            _ASK_DATE, field(sheet, v.one("Date:|"), v.date(), sheet.left + 0.65 * sheet.span, "inline"), weight=2
        )
    for key, value, questions in rows:
        sheet.ask(questions, field(sheet, case(key), value, sheet.left, style, tab), weight=2)
        sheet.skip(v.uniform(1, 2))
    while sheet.room > 6 and v.chance(0.8):
        section(sheet)


def captions(sheet: Sheet) -> None:
    """Names with a few words near each, scattered as on a poster, an advertisement or a diagram."""
    v, columns = sheet.v, sheet.v.randint(1, 4)
    for column in range(columns):
        x, y = (
            sheet.left + (column + v.uniform(0.3, 0.7)) * sheet.span / columns,
            sheet.y + v.uniform(0, 3) * sheet.size,
        )
        group = []
        for at in range(v.randint(1, 5)):
            scale = v.uniform(1, 2.5) if at == 0 else v.uniform(0.5, 1.3)
            group.append(
                sheet.put(v.coined() if at == 0 else v.cased(v.phrase(1, 3)), x + v.gauss(0, sheet.size), 0.5, scale, y)
            )
            y += sheet.size * scale * v.uniform(1, 2.2)
        if len(group) > 1:
            detail = v.choice(group[1:])
            mention = sheet.refer(detail.text)
            sheet.ask(
                f"Which brand has {mention}|What is the name of the {mention}"
                f"|Which {v.word()} does {mention} belong to",
                group[0],
                weight=0.8,
            )
            sheet.ask(
                f"What is written under {group[0].text}|What is the tagline of {group[0].text}|What is {group[0].text}",
                group[1],
                weight=0.4,
            )
        sheet.ask(
            f"What is the name of the {v.phrase(1, 2)}|Which {v.phrase(1, 2)} is shown", v.choice(group), weight=0.25
        )
    sheet.y += sheet.size * v.uniform(9, 14)


def reported_answers(question: dict[str, object]) -> list[str]:
    """The spans that answer one of TAT-QA's lookups; none for its sums and comparisons."""
    answers = question["answer"]
    if question["answer_type"] != "span" or question["req_comparison"] or not isinstance(answers, list):
        return []
    return [re.sub(r"\s+", " ", answer).strip() for answer in answers]
