"""Random words, names and numbers of the kinds that paperwork holds."""

import json
import random
import re
import string
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from qcuegraph.graph.word_lists import MONTHS
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.question.word_lists import STOP_WORDS

T = TypeVar("T")

_GIVEN = (
    "John Mary Robert Ellen James Linda David Susan Paul Anna Peter Carol Ravi Mei Omar Frank Alice Henry Joan Luis"
)
_TOWNS = (
    "Chicago Boston Houston Denver Richmond Atlanta Seattle Madison Portland Dayton London Leeds Mumbai Kolkata Geneva "
    "Toronto Sydney Berlin Lyon Madrid Penang Klang Nashville Louisville"
)
_STATES = "NY,CA,TX,IL,N.C.,Ohio,Virginia,Missouri,New York,D.C.,Georgia,India,England"
_FIRMS = "Inc.|Ltd.|Limited|LLC|Corporation|Company|& Co.|GmbH|Sdn Bhd|Enterprise|Trading|Industries|Group|& Sons||"
_BODIES = "University Institute Association Foundation Council Hospital Bank Society Laboratories Center"
_STREETS = "Street St. Avenue Ave. Road Rd Blvd. Drive Lane Way Place Park"


class Values(random.Random):
    """A seeded source of everything that a page prints. Its running words come from TAT-QA's reports."""

    def __init__(self, seed: int, reports: list[dict[str, Any]], lexicon: Lexicon) -> None:
        super().__init__(seed)
        self.reports = reports
        self._lexicon = lexicon
        self._vectors = lexicon.vectors(lexicon.words[: lexicon.english_count])
        self._relatives: dict[int, list[int]] = {}
        self.paragraphs = [
            part["text"] for report in reports for part in report["paragraphs"] if len(part["text"]) > 90
        ]
        self._words = [
            word for text in self.paragraphs for word in re.findall("[a-z]{4,}", text) if word not in STOP_WORDS
        ]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def one(self, alternatives: str) -> str:
        """One of "a|b|c"."""
        return self.choice(alternatives.split("|"))

    def some(self, items: Sequence[T], low: int, high: int) -> list[T]:
        """From `low` to `high` of the items."""
        return self.sample(items, min(len(items), self.randint(low, high)))

    def cased(self, text: str) -> str:
        return self.choice([text.upper(), text.title(), text.title(), text[:1].upper() + text[1:]])

    def word(self) -> str:
        return self.choice(self._words) if self.chance(0.55) else self.choice(self._lexicon.words[300:12_000])

    def phrase(self, low: int = 1, high: int = 3) -> str:
        words = [self.word() for _ in range(self.randint(low, high))]
        if len(words) > 1 and self.chance(0.25):
            words.insert(self.randint(1, len(words) - 1), self.one("of|and|for|of the|in|to"))
        return " ".join(words)

    def relative(self, word: str) -> str:
        """A word of nearby meaning, or the word itself."""
        row = self._lexicon.rows([word.lower()])[0]
        row = row if row < self._lexicon.english_count else 0
        if row and row not in self._relatives:
            self._relatives[row] = (-(self._vectors @ self._vectors[row])).argsort()[1:9].tolist()
        return self._lexicon.words[self.choice(self._relatives[row])] if row else word

    def coined(self) -> str:
        """A name that is rare or made up."""
        if self.chance(0.4):
            return self.choice(self._lexicon.words[6000 : self._lexicon.english_count]).title()
        syllables = (self.choice("bcdghklmnprstvw") + self.choice("aeiou") + self.one("|n|r|l|s") for _ in range(3))
        return "".join(syllables)[: self.randint(4, 8)].title()

    def digits(self, low: int, high: int = 0) -> str:
        return "".join(self.choices(string.digits, k=self.randint(low, high or low)))

    def letters(self, low: int, high: int = 0) -> str:
        return "".join(self.choices(string.ascii_uppercase, k=self.randint(low, high or low)))

    def person(self) -> str:
        given, family, initial = self.choice(_GIVEN.split()), self.coined(), self.letters(1)
        return self.one(
            f"{given} {family}|{given} {family}|{given} {initial}. {family}|{given[0]}. {initial}. {family}"
            f"|Dr. {given} {family}|Mr. {initial}. {family}|{family}, {given}|{given} {family}, Ph.D."
            f"|{given.upper()} {family.upper()}"
        )

    def organisation(self) -> str:
        name = " ".join(self.coined() if self.chance(0.5) else self.word().title() for _ in range(self.randint(1, 3)))
        body = self.choice(_BODIES.split())
        return self.choice([f"{name} {self.one(_FIRMS)}".strip()] * 4 + [f"{name} {body}", f"{body} of {name}"])

    def town(self) -> str:
        return self.choice(_TOWNS.split()) if self.chance(0.75) else self.coined()

    def street(self) -> str:
        number, name = self.randint(1, self.choice([99, 9999])), self.coined()
        plain = f"{number} {name} {self.choice(_STREETS.split())}"
        return self.choice(
            [plain] * 4 + [f"P.O. Box {number}", f"No. {number}, Jalan {name} {self.digits(1)}/{self.digits(2)},"]
        )

    def locality(self) -> str:
        town, state, code = self.town(), self.choice(_STATES.split(",")), self.digits(5)
        return self.one(
            f"{town}, {state} {code}|{town}, {state} {code}|{code} {town}, {self.coined()}|{town}, {state}"
            f"|{code} {town}"
        )

    def address(self) -> list[str]:
        middle = [f"{self.coined()} {self.word().title()},"] * self.choice([0, 0, 1])
        lines = [self.street(), *middle, self.locality(), *[self.coined() + "."] * self.choice([0, 0, 0, 1])]
        return [", ".join(lines)] if self.chance(0.15) else lines

    def year(self) -> str:
        return str(self.randint(1950, 2030))

    def date(self) -> str:
        day, month, year = self.randint(1, 28), self.randint(1, 12), self.year()
        name = list(MONTHS)[month - 1].title()
        return self.one(
            f"{name} {day}, {year}|{name} {day}, {year}|{day} {name[:3]} {year}|{month}/{day}/{year[2:]}"
            f"|{day:02}/{month:02}/{year}"
            f"|{day:02}-{month:02}-{year[2:]}|{year}-{month:02}-{day:02}|{day}.{month}.{year}|{name} {year}"
            f"|{month}/{day}{year[2:]}"
        )

    def time(self) -> str:
        return f"{self.randint(1, 12)}:{self.one('00|15|30|47')}{self.one(' AM| p.m.|| PM|:26')}"

    def money(self) -> str:
        amount = 10 ** self.uniform(0, 5)
        return self.one(f"${amount:,.2f}|${amount:,.0f}|{amount:,.2f}|{amount:.2f}|€{amount:.2f}|Rs. {amount:,.0f}")

    def quantity(self) -> str:
        amount = 10 ** self.uniform(0, 4.5)
        return self.one(
            f"{amount:,.0f}|{amount % 100:.0f}|{amount % 100:.1f}|{amount % 100:.0f} {self.one('mg|lbs|kg|mm|units')}"
        )

    def percent(self) -> str:
        return f"{self.uniform(0, 100):.{self.randint(0, 2)}f}%"

    def duration(self) -> str:
        return f"{self.one('two|three|six|10|12|30|45')} {self.one('days|weeks|months|years|hours')}"

    def phone(self) -> str:
        a, b, c = self.digits(3), self.digits(3), self.digits(4)
        return self.one(f"({a}) {b}-{c}|{a}-{b}-{c}|{a}/{b}-{c}|+{a[:2]} {a} {b} {c}|0{a[0]}-{b}{a[1]} {c}|{b}-{c}")

    def code(self) -> str:
        return self.one(
            f"{self.digits(3, 9)}|{self.letters(1, 3)}-{self.digits(3, 6)}"
            f"|{self.digits(2)}-{self.digits(2, 6)}|{self.digits(1, 4)}"
        )

    def web(self) -> str:
        site = self.coined().lower() + self.one(".com|.org|.edu")
        return self.one(f"www.{site}|{self.word()}@{site}")

    def text(self) -> str:
        return self.cased(self.phrase(1, 4))

    def maker(self, kind: str) -> Callable[[], str]:
        """The method that makes a value of this kind, such as "date"."""
        make: Callable[[], str] = getattr(self, kind)
        return make


def load_reports(paths: Sequence[Path]) -> list[dict[str, Any]]:
    return [report for path in paths for report in json.loads(path.read_bytes())]
