"""What a line looks like it holds (a date, a sum of money) or introduces ("From:", "Total")."""

import re
from enum import IntEnum, auto

from qcuegraph.graph.text import fold
from qcuegraph.graph.word_lists import CAPTION_WORDS, MONTH_SPELLINGS


class Kind(IntEnum):
    """A line's kinds are a bit set, and these are the bit numbers. A `KEY_` kind labels a value, as "Total" does.

    The numbers are stored in graphs, and the ranker has a feature for each. A change needs a new format and a refit.
    """

    NUMERIC = 0  # a number and nothing else
    NUMBER = auto()  # a number anywhere in the line
    MONEY = auto()
    PERCENT = auto()
    DATE = auto()
    YEAR = auto()
    TIME = auto()
    DURATION = auto()
    PHONE = auto()
    CODE = auto()  # an identifier, such as "EJ-20417"
    WEB = auto()
    PERSON = auto()
    ORGANISATION = auto()
    ADDRESS = auto()
    PAGE_NUMBER = auto()
    CAPTION = auto()
    DOCUMENT_TYPE = auto()
    ACRONYM = auto()
    REASON = auto()  # "because", "due to"
    UNIT = auto()  # "(in millions)"
    NOTE = auto()  # starts as a footnote does
    KEY = auto()  # ends in a colon, or labels a form's field
    KEY_AND_VALUE = auto()
    BULLET = auto()
    KEY_DATE = auto()
    KEY_DUE = auto()
    KEY_TOTAL = auto()
    KEY_FINAL_TOTAL = auto()
    KEY_SUBTOTAL = auto()
    KEY_TAX = auto()
    KEY_PAID = auto()
    KEY_CHANGE = auto()
    KEY_QUANTITY = auto()
    KEY_SENDER = auto()
    KEY_RECIPIENT = auto()
    KEY_COPY = auto()
    KEY_SUBJECT = auto()
    KEY_PHONE = auto()
    KEY_FAX = auto()
    KEY_REFERENCE = auto()
    KEY_PLACE = auto()


_MONTH = f"(?:{'|'.join(MONTH_SPELLINGS)})"
_CAPTION_WORD = f"(?:{'|'.join(CAPTION_WORDS)})"
_NUMBER_WORD = (
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty|hundred)"
)
_CURRENCY = r"(?:[$€£¥₹]|\b(?:rs|rm|usd|eur|gbp|chf|inr|myr)\.?)"
_SCALE = r"thousands|millions|billions|crores?|lakhs?|mio|mrd|tsd|milliers|miles|millones|milhares|migliaia|milioni|tys"
_NOTE_MARK = r"[*†‡]+|[(\[](?:\d{1,2}|[a-h])[)\]](?= ?[^\W\d]{2}| a |(?<=[a-h].)$)|\d/ |[1-9] ?[^\W\d]+(?: \S+){3}"
_STREET = (
    r"st|street|ave|avenue|rd|road|blvd|boulevard|drive|lane|highway|hwy|parkway|plaza|square|suite|floor|bldg|building"
    r"|jalan|jln|taman|lot|marg|nagar|rue|calle|avenida|via|\w*strasse"
)

# Sought in the folded text.
_FOLDED = {
    Kind.NUMERIC: rf"^\W*{_CURRENCY}?\W*\d[\d\W]*$",
    Kind.NUMBER: rf"\d|\b{_NUMBER_WORD}\b",
    Kind.MONEY: rf"{_CURRENCY} ?\(?\d|\d[.,] ?\d\d(?![\d%/.,:-])|\d ?(?:[$€£元円]|million|billion|crore|dollars)",
    Kind.PERCENT: r"\d\)? ?(?:%|per ?cent)",
    Kind.DATE: (
        r"(?<![\d.,/-])(?:"
        r"[0-3]?\d ?([/.-]) ?[0-3]?\d ?\1 ?(?:(?:19|20)\d\d|\d\d(?!\d))"  # 14/03/2026
        r"|(?:19|20)\d\d([/.-])[01]?\d\2\d)"  # 2026-03-14
        rf"|(?<![a-z]){_MONTH}[ .,'/-]*\d"  # March 14
        rf"|\d(?:st|nd|rd|th| de)?[ ./-]*{_MONTH}(?![a-z])"  # 14th March
        r"|\d[年月]"
    ),
    Kind.YEAR: r"(?<![\d.$])(?:19|20)\d\d(?![\d%]|[.,]\d)",
    Kind.TIME: r"(?<![\d:])[0-2]?\d:[0-5]\d|\d ?[ap]\.? ?m\b|\bnoon\b",
    Kind.DURATION: (
        rf"(?:\d|\b{_NUMBER_WORD})[ -]?(?:day|week|wk|month|year|yr|hour|hr|minute|min)s?\b|(?:dai|week|month)ly"
    ),
    Kind.PHONE: r"\(\d{2,4}\) ?\d{3}|\b\d{3}[ ./-]{1,2}\d{3}[ .-]\d{4}\b|\b0\d{1,3} ?- ?\d{3,4} ?\d{4}|\+\d[\d -]{8}",
    Kind.CODE: r"\d{5}|[a-z][/-]?\d{3}|\d{2}[/-]\d{3}|\d{3}-\d|# ?:? ?\d",
    Kind.WEB: r"www\.|https?:|\w@\w|\.(?:com|org|net|edu|gov)\b",
    Kind.ORGANISATION: (
        r"\b(?:inc|ltd|limited|llc|llp|plc|corp|corporation|company|co|gmbh|ag|s\.a|b\.v|sdn|bhd|s/b|pty|pvt|enterprises?"
        r"|trading|industries|group|holdings|bank|university|college|school|institute|association|society|foundation"
        r"|council|hospital|laborator(?:y|ies)|agency|restaurant|restoran|cafe|bakery|(?:super|mini)?mar(?:ke)?t|stores?"
        r"|shop|hardware|pharmacy|hotel)\b|公司|会社"
    ),
    Kind.ADDRESS: rf"\d.*\b(?:{_STREET})\b|\b(?:{_STREET})\b.*\d|\bbox \d|^\d{{5}},? ?[a-z]{{3}}|[a-z][,.]* \d{{5}}\b",
    Kind.PAGE_NUMBER: r"^\W*(?:\d{1,3}|[ivx]{1,4})\W*$|\b(?:page|pg|seite|pagina)\W*\d|^\d+ (?:of|/) \d+$",
    Kind.CAPTION: rf"^{_CAPTION_WORD}\W*(?:\d|[ivx]+\b|[a-f]\b)",
    Kind.DOCUMENT_TYPE: (
        r"\b(?:invoice|receipt|memo|memorandum|correspondence|report|form|statement|agenda|minutes|proposal|agreement"
        r"|contract|notice|order|voucher|survey|summary|application|certificate|program|sheet|request|quot(?:e|ation))\b"
    ),
    Kind.REASON: r"\b(?:because|due to|result of|driven by|attributable|owing to|in order to|since|caused)\b",
    Kind.UNIT: (
        rf"(?:^|\bin |\(|\ben |\bem |\bw |{_CURRENCY} ?)(?:{_CURRENCY} ?)?(?:{_SCALE})(?![a-z])(?! of [a-z]+s\b.{{30}})"
        r"|(?<![\d,.])['(] ?[$€£]?'?000s?\b|[$€£]'?000|(?<![\d.])[$€£] ?(?:m|mn|bn|k)\b|\b(?:teur|keur|meur|tchf)\b"
        r"|\(in per ?cent|\([$€£¥₹] ?[bm]illion"
        r"|\b(?:amounts?|figures|prices) (?:are |shown )*in\b|[单単]位 ?:"
    ),
    Kind.NOTE: rf"^(?:{_NOTE_MARK})|^(?:notes?|sources?|quelle|anmerkung|nota|fuente|注) ?[:.]",
    Kind.KEY: r"[:#] ?$",
    Kind.KEY_AND_VALUE: r"[^\W\d][.) ]*[:#] *\S",
    Kind.BULLET: r"^(?:[•·*▪●■-]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]) ?[^\W\d]",
    Kind.KEY_DATE: r"\b(?:dated?|datum|fecha|issued)\b|日期|日付",
    Kind.KEY_DUE: (
        r"\b(?:due|deadline|payable by|pay by|expir\w+|valid until"
        r"|zahlbar|vervaldatum|scadenza|fallig\w*|echeance|vencimiento)\b"
    ),
    Kind.KEY_TOTAL: r"(?<!sub)(?<!sub[ -])t[o0]ta[l1]|\b(?:amount|amt|balance) (?:due|payable)|gesamt|summe|合计|合計",
    Kind.KEY_FINAL_TOTAL: (
        r"\b(?:grand|nett?|final|rounded) ?(?:total|amount|amt)|total.*(?:incl|due|payable|rounded|after|ttc)"
        r"|\b(?:amount|amt|balance) (?:due|payable)|\bto pay\b"
    ),
    Kind.KEY_SUBTOTAL: r"sub[ -]?total|\bexcl|before tax|zwischensumme|小计|小計",
    Kind.KEY_TAX: r"\b(?:tax|vat|gst|sst|mwst|ust|tva|iva)\b|税",
    Kind.KEY_PAID: r"\b(?:cash|paid|tender(?:ed)?|payment|visa|mastercard|card)\b",
    Kind.KEY_CHANGE: r"\b(?:change|rounding|discount|savings?)\b",
    Kind.KEY_QUANTITY: r"\b(?:qty|quantity|items?|units|pcs)\b",
    Kind.KEY_SENDER: (
        r"^(?:from|sender|author|by|von|de) ?(?::|$)|\b(?:sincerely|regards|yours|cordially|signed|signature)\b"
        r"|\b(?:prepared|submitted|written|issued|sent|reported) by\b"
    ),
    Kind.KEY_RECIPIENT: (
        r"^(?:to|an|para) ?(?::|$)|^(?:dear|attn|attention)\b|\b(?:bill|ship|sold|deliver|invoice)(?:ed)? to\b"
        r"|^(?:(?:billing|shipping|delivery) address|customer|client|buyer|kunde) ?(?::|$)"
    ),
    Kind.KEY_COPY: r"^(?:b?c\.?c\b|cop(?:y|ies) ?(?:to|:))",
    Kind.KEY_SUBJECT: r"^(?:subject|subj|re|title|topic|betreff|objet|asunto) ?(?:[:.]|$)",
    Kind.KEY_PHONE: r"\b(?:tel|telephone|phone|ph|mobile|call|telefon)\b|电话|電話",
    Kind.KEY_FAX: r"\b(?:fax|facsimile|telefax)\b",
    Kind.KEY_REFERENCE: r"\b(?:no|nr|num|number|id|ref|reference|code)\b|#",
    Kind.KEY_PLACE: r"^(?:address|location|place|venue|city|site|where)\b|\b(?:held|located|based) (?:at|in)\b",
}
# Sought in the text as printed, since capitals give these away.
_PRINTED = {
    Kind.PERSON: (
        r"\b(?i:mr|mrs|ms|miss|dr|prof|shri)\b\.? ?[A-Z]|(?<![\w.])(?:[A-Z]\. ?){1,3}[A-Z][A-Za-z]{2}|Ph\. ?D|M\. ?D\."
        r"|^[A-Z][a-z]+, [A-Z]\."
    ),
    Kind.ACRONYM: r"\([A-Z][A-Z&]{1,6}s?\)",
    Kind.ADDRESS: r"[a-z], ?(?:[A-Z]{2}\b|[A-Z]\. ?[A-Z]\.)",
}
_FOLDED_SEARCHES = [(1 << kind, re.compile(pattern).search) for kind, pattern in _FOLDED.items()]
_PRINTED_SEARCHES = [(1 << kind, re.compile(pattern).search) for kind, pattern in _PRINTED.items()]
_ALL_KINDS = (1 << len(Kind)) - 1
_SEARCHED_CHARACTERS = 300  # longer than a printed line; bounds the patterns' backtracking


def kinds_of(text: str, among: int = _ALL_KINDS) -> int:
    """The bit set of a line's kinds. To ask only `among` a few takes a small part of the time."""
    printed = text[:_SEARCHED_CHARACTERS].strip()
    folded = fold(printed)
    found = sum(bit for bit, search in _FOLDED_SEARCHES if bit & among and search(folded))
    return found | sum(bit for bit, search in _PRINTED_SEARCHES if bit & among and search(printed))


def bits(*members: IntEnum) -> int:
    """A bit set: `kinds & bits(Kind.DATE, Kind.YEAR)` says whether a line is of either kind."""
    return sum(1 << member for member in members)
