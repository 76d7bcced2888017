"""Running text: paragraphs, sections, lists, letters and loose captions."""

import re
import textwrap

from qcuegraph.question.word_lists import STOP_WORDS
from training.pages.forms import field
from training.pages.sheet import Line, Sheet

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
        sheet.skip(sheet.values.choice([0.3, 0.8, 1]))

    def holding(self, answer: str) -> list[Line]:
        """The lines over which the answer first stands."""
        start, at, found = self.text.find(answer), 0, []
        for line, length in zip(self.lines, self._lengths, strict=True):
            if start >= 0 and at < start + len(answer) and start < at + length - 1:
                found.append(line)
            at += length
        return found


def paragraph(sheet: Sheet, heading: str = "") -> None:
    """A report's paragraph with facts set into it, each asked for by the words around it."""
    values = sheet.values
    words = values.choice(values.paragraphs).split()[: values.randint(12, 110)]
    words = [values.word() if word.islower() and len(word) > 4 and values.chance(0.35) else word for word in words]
    facts = {values.randrange(len(words)): values.choice(_FACTS) for _ in range(1 + len(words) // 30)}
    for at, (kind, _) in facts.items():
        words[at] = values.maker(kind)()
    short = ""
    if values.chance(0.15):
        long = " ".join(values.word().title() for _ in range(values.randint(2, 4)))
        short = "".join(filter(str.isupper, long))
        words[values.randrange(len(words))] += f" {long} ({short})"
        words[values.randrange(len(words))] += f" {short}"
    written = Paragraph(sheet, " ".join(words))
    if short and (place := written.holding(f"{long} ({short})")):
        sheet.ask(
            f"What is the full form of {short}|What does {short} stand for|What is {short}"
            f"|What is the abbreviation of {long}",
            *place,
        )
    for at, (_, openings) in facts.items():
        reach = values.choice([(6, 0), (0, 6), (5, 5), (12, 3), (3, 12), (22, 6)])
        around = words[max(0, at - reach[0]) : at] + words[at + 1 : at + 1 + reach[1]]
        content = [word for word in around if word.lower() not in STOP_WORDS]
        share = values.uniform(1.5, 6) / max(1, len(content))
        cues = [values.relative(word) if values.chance(0.15) else word for word in content if values.chance(share)]
        if heading and values.chance(0.25):
            cues.append("for " + sheet.refer(heading))
        if cues and (place := written.holding(words[at])):
            sheet.ask(f"{values.one(openings)} {' '.join(cues).replace('|', '')}", *place, weight=0.7)


def section(sheet: Sheet) -> None:
    """A paragraph or a list, perhaps under a heading."""
    values, heading = sheet.values, ""
    if values.chance(0.6):
        heading = values.text()
        line = sheet.write(values.one("||1. |II. |B. ") + heading, scale=values.choice([1, 1, 1.2]))
        sheet.skip(values.choice([0, 0.5]))
    start = len(sheet.lines)
    if values.chance(0.7):
        paragraph(sheet, heading)
    else:
        _items(sheet, heading)
    if heading:
        mention = sheet.refer(" ".join(values.choice(sheet.lines[start:]).text.split()[:4]))
        sheet.ask(
            f"Under which heading is {mention}|Which section does {mention} belong to|Which category has {mention}",
            line,
            weight=0.35,
        )


def _items(sheet: Sheet, heading: str) -> None:
    values, bullet, kind = (
        sheet.values,
        sheet.values.one("• |- |{}. ||"),
        sheet.values.one("text|text|person|organisation"),
    )
    lines = [
        sheet.put(
            bullet.format(at + 1) + values.maker(kind)(),
            sheet.left + sheet.size,
            y=sheet.y + at * sheet.size * sheet.pitch,
        )
        for at in range(values.randint(2, 6))
    ]
    sheet.skip(len(lines) + 1)
    if heading:
        name, what = sheet.refer(heading), "Who" if kind == "person" else "What"
        sheet.ask(
            f"{what} is the first {values.one('item|point|name|')} under {name}|{what} is listed first in {name}",
            lines[0],
            weight=0.5,
        )
        sheet.ask(f"{what} is the last {values.one('item|point|')} under {name}", lines[-1], weight=0.25)
        sheet.ask(f"{what} is the second {values.one('item|point|')} under {name}", lines[1], weight=0.25)
        sheet.ask(f"{what} are the {name}|What is the {name}", *lines, weight=0.5)


def signature(sheet: Sheet, align: float) -> Line:
    """A name with its role above, below or after it."""
    values, name, role = (
        sheet.values,
        sheet.values.person(),
        sheet.values.one(_ROLES) + sheet.values.one(f"|| of {sheet.values.word().title()}"),
    )
    if values.chance(0.25):
        named = titled = sheet.write(f"{name}, {role}", align)
    elif values.chance(0.75):
        named, titled = sheet.write(name, align), sheet.write(role, align)
    else:
        titled, named = sheet.write(role, align), sheet.write(name, align)
    sheet.ask(f"Who is the {role}|What is the name of the {role}", named, weight=0.8)
    sheet.ask(
        f"What is the designation of {name}|What is the title of {name}|Who is {name}|What position does {name} hold",
        titled,
        weight=0.6,
    )
    sheet.skip(values.uniform(0.5, 1.5))
    return named


_ASK_DATE = "What is the date|What is the date of the letter|When was this written|What is the date on the document"
_ASK_SENDER = "Who sent this|Who wrote the letter|Who is the sender|Who is this from|From whom is it|Who signed this"
_ASK_RECIPIENT = "To whom is this addressed|Who is the letter addressed to|Who is the recipient|To whom was it sent"
_ASK_SUBJECT = "What is the subject|What is the subject of this letter|What is the topic|What is this regarding"
_ASK_COPY = "Who is in cc|Who is marked in the cc|Who got a copy"


def letter(sheet: Sheet) -> None:
    values = sheet.values
    sheet.ask(_ASK_DATE, sheet.write(values.date(), values.choice([0, 0.5, 1])), weight=2)
    sheet.skip(2)
    name = values.person()
    to = sheet.write(name)
    firm = sheet.write(values.organisation())
    address = [sheet.write(part) for part in values.address()]
    sheet.ask(f"Where does {name} work|Which company is {name} from", firm, weight=0.5)
    sheet.ask(f"What is the address of {name}|Where is {sheet.refer(firm.text)} located", *address, weight=0.5)
    sheet.skip()
    if values.chance(0.3):
        sheet.ask(_ASK_SUBJECT, sheet.write(f"{values.one('Re|RE|Subject')}: {values.text()}"))
    sheet.ask(_ASK_RECIPIENT, to, others=[sheet.write(f"Dear {name.split()[-1]}:")], weight=2)
    sheet.skip(0.5)
    while sheet.room > 14 and values.chance(0.8):
        paragraph(sheet)
    align = values.choice([0, 0.7])
    sheet.write(values.one("Sincerely,|Sincerely yours,|Very truly yours,|Best regards,|Thanks,"), align)
    sheet.skip(2)
    sheet.ask(_ASK_SENDER, signature(sheet, align), weight=2)
    if values.chance(0.4):
        sheet.ask(_ASK_COPY, field(sheet, "cc:", values.person(), sheet.left, values.one("inline|beside|under")))
        sheet.skip(2)


def memo(sheet: Sheet) -> None:
    values = sheet.values
    line = sheet.write(
        values.cased(values.one("memorandum|inter-office correspondence|fax transmittal|memo|message")),
        0.5,
        values.uniform(1, 1.6),
    )
    sheet.ask(
        "What type of document is this|What kind of communication is this|What is the title|What is the heading", line
    )
    sheet.skip()
    style, tab, case = (
        values.one("inline|beside|beside"),
        values.uniform(4, 8) * sheet.size,
        values.choice([str.upper, str.title]),
    )
    rows = [
        ("to:", values.person(), _ASK_RECIPIENT),
        ("from:", values.person(), _ASK_SENDER),
        (values.one("subject:|re:"), values.text(), _ASK_SUBJECT),
    ]
    rows += values.some([("cc:", values.person(), _ASK_COPY)], 0, 1)
    if values.chance(0.5):
        rows.insert(values.randrange(4), (values.one("date:|sent:"), values.date(), _ASK_DATE))
    else:
        sheet.ask(
            _ASK_DATE,
            field(sheet, values.one("Date:|"), values.date(), sheet.left + 0.65 * sheet.span, "inline"),
            weight=2,
        )
    for key, value, questions in rows:
        sheet.ask(questions, field(sheet, case(key), value, sheet.left, style, tab), weight=2)
        sheet.skip(values.uniform(1, 2))
    while sheet.room > 6 and values.chance(0.8):
        section(sheet)


def captions(sheet: Sheet) -> None:
    """Names with a few words near each, scattered as on a poster, an advertisement or a diagram."""
    values, columns = sheet.values, sheet.values.randint(1, 4)
    for column in range(columns):
        x, y = (
            sheet.left + (column + values.uniform(0.3, 0.7)) * sheet.span / columns,
            sheet.y + values.uniform(0, 3) * sheet.size,
        )
        group = []
        for at in range(values.randint(1, 5)):
            scale = values.uniform(1, 2.5) if at == 0 else values.uniform(0.5, 1.3)
            group.append(
                sheet.put(
                    values.coined() if at == 0 else values.cased(values.phrase(1, 3)),
                    x + values.gauss(0, sheet.size),
                    0.5,
                    scale,
                    y,
                )
            )
            y += sheet.size * scale * values.uniform(1, 2.2)
        if len(group) > 1:
            detail = values.choice(group[1:])
            mention = sheet.refer(detail.text)
            sheet.ask(
                f"Which brand has {mention}|What is the name of the {mention}"
                f"|Which {values.word()} does {mention} belong to",
                group[0],
                weight=0.8,
            )
            sheet.ask(
                f"What is written under {group[0].text}|What is the tagline of {group[0].text}|What is {group[0].text}",
                group[1],
                weight=0.4,
            )
        sheet.ask(
            f"What is the name of the {values.phrase(1, 2)}|Which {values.phrase(1, 2)} is shown",
            values.choice(group),
            weight=0.25,
        )
    sheet.y += sheet.size * values.uniform(9, 14)


def reported_answers(question: dict[str, object]) -> list[str]:
    """The spans that answer one of TAT-QA's lookups; none for its sums and comparisons."""
    answers = question["answer"]
    if question["answer_type"] != "span" or question["req_comparison"] or not isinstance(answers, list):
        return []
    return [re.sub(r"\s+", " ", answer).strip() for answer in answers]
