"""What a question's wording says about the evidence: what kind of value it is, and where on the page."""

from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.graph.text import words
from qcuegraph.graph.word_lists import CAPTION_WORDS


class Cue(IntEnum):
    """A question's cues are a bit set, and these are the bit numbers. The ranker has a feature for each."""

    DATE = 0
    DUE = auto()
    YEAR = auto()
    TIME = auto()
    DURATION = auto()
    MONEY = auto()
    TOTAL = auto()
    SUBTOTAL = auto()
    TAX = auto()
    CHANGE = auto()
    PERCENT = auto()
    QUANTITY = auto()
    COUNT = auto()
    NUMBER = auto()
    PHONE = auto()
    FAX = auto()
    WEB = auto()
    PERSON = auto()
    NAME = auto()
    SENDER = auto()
    RECIPIENT = auto()
    COPY = auto()
    ORGANISATION = auto()
    PLACE = auto()
    ADDRESS = auto()
    TITLE = auto()
    SUBJECT = auto()
    CAPTION = auto()
    DOCUMENT_TYPE = auto()
    PAGE_NUMBER = auto()
    ACRONYM = auto()
    REASON = auto()
    WHICH = auto()
    TOP = auto()
    BOTTOM = auto()
    LEFT = auto()
    RIGHT = auto()
    FIRST = auto()
    SECOND = auto()
    LAST = auto()
    UNDER = auto()
    OVER = auto()


# Phrases are of one or two words, in English first and then in German, French, Spanish, Chinese and Japanese.
_PHRASES = {
    Cue.DATE: "date, dated, when, what day, which day, month, datum, wann, quand, fecha, cuando, 日期, 日付, いつ",
    Cue.DUE: "due date, deadline, due, expire, expiry, pay by, paid by, fallig, echeance, vencimiento",
    Cue.YEAR: "what year, which year, year mentioned, year of, year is, year given, year printed, jahr, annee, 哪年",
    Cue.TIME: "time, when, hour, o clock, uhrzeit, heure, hora, 时间, 時間",
    Cue.DURATION: "how long, duration, period, frequency, how often, time frame, many day, many week, many month",
    Cue.MONEY: (
        "amount, how much, cost, price, fee, charge, pay, paid, spend, spent, owe, owed, balance, budget, expense, "
        "salary, revenue, income, sum, dollar, betrag, preis, montant, prix, importe, precio, 金额, 金額"
    ),
    Cue.TOTAL: (
        "total, altogether, overall, in all, owe, owed, spend, spent, i pay, we pay, to pay, customer pay, was paid, "
        "be paid, amount paid, amount due, balance due, final amount, bill amount, come to, charged, payable, the sum, "
        "it cost, everything cost, purchase cost, gesamtbetrag, summe, 总额, 合计, 合計"
    ),
    Cue.SUBTOTAL: "subtotal, sub total, before tax, excluding, without tax, zwischensumme",
    Cue.TAX: "tax, vat, gst, mwst, tva, iva",
    Cue.CHANGE: "change given, change was, much change, the change, discount, rounding",
    Cue.PERCENT: "percent, per cent, rate, proportion, prozent, pourcentage, porcentaje",
    Cue.QUANTITY: (
        "how many, number of, no of, quantity, qty, count, age, weight, population, value, wie viele, combien, 多少"
    ),
    Cue.COUNT: "how many, number of, no of, count, wie viele, anzahl, combien de, cuanto, cuanta",
    Cue.NUMBER: "number, no, id, code, reference, identifier, zip, nummer, numero, 号码, 番号",
    Cue.PHONE: "phone, telephone, tel, mobile, contact number, contact no, call, telefonnummer, telefono, 电话, 電話",
    Cue.FAX: "fax, facsimile",
    Cue.WEB: "website, web, url, email, e mail, online, link, site address",
    Cue.PERSON: (
        "who, whom, whose, person, author, doctor, chairman, president, director, manager, wer, qui, quien, 谁, 誰"
    ),
    Cue.NAME: "name, named, called, nom, nombre, 名称, 名前",
    Cue.SENDER: (
        "sender, who sent, has sent, sent by, who wrote, writing, written by, has written, author, from whom, "
        "who signed, signed, signature, prepared, submitted, who from, absender"
    ),
    Cue.RECIPIENT: (
        "to whom, addressed, addressee, recipient, receiver, sent to, written to, billed to, customer, empfanger, "
        "buyer, client, bill to, billed, billing address, ship to, shipped to, shipping address, delivery address, "
        "kunde"
    ),
    Cue.COPY: "cc, copied, copy",
    Cue.ORGANISATION: (
        "company, organization, organisation, firm, business, corporation, vendor, supplier, seller, "
        "merchant, retailer, "
        "shop, store, restaurant, outlet, establishment, issuer, who issued, who sold, university, "
        "institute, institution, "
        "association, bank, foundation, council, agency, hospital, logo, letterhead, brand, buy, bought, firma, "
        "unternehmen, entreprise, societe, empresa, 公司, 会社"
    ),
    Cue.PLACE: "where, location, located, city, town, state, country, venue, place, wo, ville, donde, 哪里, どこ",
    Cue.ADDRESS: "address, street, located, situated, zip, postal, postcode, adresse, anschrift, direccion, 地址, 住所",
    Cue.TITLE: "title, titled, heading, headline, header, subheading, caption, titel, titre, titulo, 标题",
    Cue.SUBJECT: "subject, topic, regarding, betreff, objet, asunto",
    # "In the chart" means the chart's own text, and not its caption.
    Cue.CAPTION: ", ".join(word for word in CAPTION_WORDS if word != "chart"),
    Cue.DOCUMENT_TYPE: "type of, kind of, what form, sort of",
    Cue.PAGE_NUMBER: "page number, page no, which page, what page, pg no, seitenzahl",
    Cue.ACRONYM: "full form, stand for, abbreviation, acronym, expansion, short form, expand, fullform",
    Cue.REASON: "why, reason, cause, caused, purpose, led to, warum, pourquoi",
    Cue.WHICH: "which, welche, welcher, quel, quelle, cual",
    Cue.TOP: "top, upper, uppermost, header, beginning, oben",
    Cue.BOTTOM: "bottom, lower, footer, foot, footnote, unten",
    Cue.LEFT: "left, leftmost",
    Cue.RIGHT: "right, rightmost",
    Cue.FIRST: "first",
    Cue.SECOND: "second, third",
    Cue.LAST: "last",
    Cue.UNDER: "under, below, beneath, after, following",
    Cue.OVER: "above, before, preceding",
}

# The kinds of line that would answer a cue, and the kinds that would introduce its answer.
_VALUE_KINDS = {
    Cue.DATE: bits(Kind.DATE),
    Cue.YEAR: bits(Kind.YEAR, Kind.DATE),
    Cue.TIME: bits(Kind.TIME),
    Cue.DURATION: bits(Kind.DURATION),
    Cue.MONEY: bits(Kind.MONEY),
    Cue.TOTAL: bits(Kind.MONEY),
    Cue.TAX: bits(Kind.MONEY),
    Cue.PERCENT: bits(Kind.PERCENT),
    Cue.QUANTITY: bits(Kind.NUMERIC),
    Cue.NUMBER: bits(Kind.CODE),
    Cue.PHONE: bits(Kind.PHONE),
    Cue.FAX: bits(Kind.PHONE),
    Cue.WEB: bits(Kind.WEB),
    Cue.PERSON: bits(Kind.PERSON),
    Cue.ORGANISATION: bits(Kind.ORGANISATION),
    Cue.PLACE: bits(Kind.ADDRESS),
    Cue.ADDRESS: bits(Kind.ADDRESS),
    Cue.CAPTION: bits(Kind.CAPTION),
    Cue.DOCUMENT_TYPE: bits(Kind.DOCUMENT_TYPE),
    Cue.PAGE_NUMBER: bits(Kind.PAGE_NUMBER),
    Cue.ACRONYM: bits(Kind.ACRONYM),
    Cue.REASON: bits(Kind.REASON),
}
_KEY_KINDS = {
    Cue.DATE: bits(Kind.KEY_DATE),
    Cue.DUE: bits(Kind.KEY_DUE),
    Cue.TOTAL: bits(Kind.KEY_TOTAL, Kind.KEY_FINAL_TOTAL),
    Cue.SUBTOTAL: bits(Kind.KEY_SUBTOTAL),
    Cue.TAX: bits(Kind.KEY_TAX),
    Cue.CHANGE: bits(Kind.KEY_CHANGE),
    Cue.QUANTITY: bits(Kind.KEY_QUANTITY),
    Cue.NUMBER: bits(Kind.KEY_REFERENCE),
    Cue.PHONE: bits(Kind.KEY_PHONE),
    Cue.FAX: bits(Kind.KEY_FAX),
    Cue.SENDER: bits(Kind.KEY_SENDER),
    Cue.RECIPIENT: bits(Kind.KEY_RECIPIENT),
    Cue.COPY: bits(Kind.KEY_COPY),
    Cue.PLACE: bits(Kind.KEY_PLACE),
    Cue.ADDRESS: bits(Kind.KEY_PLACE),
    Cue.TITLE: bits(Kind.KEY_SUBJECT),
    Cue.SUBJECT: bits(Kind.KEY_SUBJECT),
}
KEYED_CUES = list(_KEY_KINDS)
_VAGUE = bits(Cue.WHICH, Cue.NAME, Cue.REASON)


@dataclass(frozen=True, slots=True)
class Expectation:
    """What a set of cues leads one to expect of the evidence."""

    value_kinds: int  # a bit set of Kind, for the line that holds the answer
    key_kinds: int  # and for the line that introduces it
    flags: Floats  # for each Cue, 1 if it is in the set and else 0


def _index_phrases() -> dict[str, int]:
    cues_by_phrase: dict[str, int] = {}
    for cue, phrases in _PHRASES.items():
        for phrase in phrases.split(", "):
            key = " ".join(words(phrase))
            cues_by_phrase[key] = cues_by_phrase.get(key, 0) | bits(cue)
    return cues_by_phrase


_CUES_BY_PHRASE = _index_phrases()


def cues_without_key(cues: int, kinds: int) -> list[bool]:
    """For each of KEYED_CUES, whether it is among the cues though no key of its kind is among the kinds."""
    return [bool(cues >> cue & 1) and not kinds & key_kinds for cue, key_kinds in _KEY_KINDS.items()]


def cues_of(question_words: list[str]) -> int:
    """The bit set of the cues that the words give, alone or two in a row."""
    found, previous = 0, ""
    for word in question_words:
        found |= _CUES_BY_PHRASE.get(word, 0) | _CUES_BY_PHRASE.get(f"{previous} {word}", 0)
        previous = word
    if found & bits(Cue.MONEY, Cue.TOTAL) and not found & bits(Cue.DATE):  # "the amount due" asks for no deadline
        found &= ~bits(Cue.DUE)
    return found


def says_what_or_where(cues: int) -> bool:
    """Whether the cues give the kind of value or its place, so that it can be found without a matching word."""
    return bool(cues & ~_VAGUE)


@lru_cache(maxsize=4096)
def expectation_of(cues: int) -> Expectation:
    """The kinds of value and of key that any of the cues expects."""
    flags = np.array([bool(cues & bits(cue)) for cue in Cue], np.float32)
    value_kinds = key_kinds = 0
    for cue in Cue:
        if flags[cue]:
            value_kinds |= _VALUE_KINDS.get(cue, 0)
            key_kinds |= _KEY_KINDS.get(cue, 0)
    return Expectation(value_kinds, key_kinds, flags)
