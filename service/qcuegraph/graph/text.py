"""Turns page text and questions into the same words, so that they can be compared."""

import re
import unicodedata

# How a tick box or a radio button is written in a line, whatever its shape and however it was marked.
EMPTY_BOX, TICKED_BOX = "☐", "☑"
TICK_BOXES = (EMPTY_BOX, TICKED_BOX)

MIN_PLURAL_LETTERS = 4  # "gas" and "has" are no plurals
MIN_MENDED_LETTERS = 3  # a run with fewer letters among its digits is a code, and not a misread word

# Scripts that do not mark words with spaces, or glue particles to them: Thai, Lao, Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # their vowel signs are not letters to `re`
_RUN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[{_INDIC}]|(?<=\d)\.(?=\d))+|[%#]")
_ONE_PLAIN_WORD = re.compile(r'[("$]*([a-z]+|[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?)[)",.;:]*')  # "costs," or "($1,200.5)"
_LETTERS_OR_NUMBER = re.compile(r"\d+(?:\.\d+)*|\D+")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f\u00ad\u200b-\u200d]")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"})
_THOUSANDS = re.compile(r"(?<=\d),(?=\d\d\d(?!\d)|\d\d,\d)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_SPACED_OUT = re.compile(r"(?<![\w'])(?:[^\W\d] ){2,}[^\W\d](?!\w)")  # T O T A L
_INITIALS = re.compile(r"(?<![\w.])(?:[a-z](?:\.[a-z])+|[a-z]{1,2}&[a-z])(?!\w)")  # P.O., R&D
_QUARTER = re.compile(r"\bq([1-4])\b|\b([1-4])q\b")
_QUARTERS = ("first quarter", "second quarter", "third quarter", "fourth quarter")
_DIGIT_IN_WORD = re.compile(r"[015]?(?:[a-z]+[015])*[a-z]*")
_LETTER_IN_NUMBER = re.compile(r"\d[\do.l]*[\do]")
_AS_LETTERS = str.maketrans("015", "ols")
_AS_DIGITS = str.maketrans("ol", "01")
_SIGNS = {"%": "percent", "#": "number", "percentage": "percent"}


def fold(text: str) -> str:
    """The text without case, accents, ligatures or full-width forms."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def words(text: str) -> list[str]:
    """The text's words, folded and singular: "T0tal Costs: 1,200" gives "total", "cost" and "1200".

    Scripts without spaces give overlapping pairs of characters.
    """
    text = fold(text)
    if plain := _ONE_PLAIN_WORD.fullmatch(text):  # as most of a table's cells are, which none of the rules below change
        return [_SIGNS.get(plain[1]) or singular(plain[1].replace(",", ""))]
    text = without_letter_spacing(text)
    if "q" in text:
        text = _QUARTER.sub(lambda match: _QUARTERS[int(match[1] or match[2]) - 1], text)
    if "." in text or "&" in text:
        text = _INITIALS.sub(lambda match: match[0].replace(".", "").replace("&", ""), text)
    if "," in text:
        text = _DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", text))
    found: list[str] = []
    for match in _RUN.finditer(text):
        run = match[0]
        if match["unspaced"]:
            found += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif run.isalpha() or len(run) == 1:
            found.append(_SIGNS.get(run) or singular(run))
        else:
            found += map(singular, _LETTERS_OR_NUMBER.findall(_undo_ocr_slips(run)))
    return found


def without_letter_spacing(text: str) -> str:
    """Makes "TOTAL" of "T O T A L"."""
    return _SPACED_OUT.sub(lambda match: match[0].replace(" ", ""), text)


def singular(word: str) -> str:
    """An English plural's singular. Unlike a stem, it is still a word, which the ranker's lexicon can look up."""
    if len(word) < MIN_PLURAL_LETTERS or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > MIN_PLURAL_LETTERS:
        return word.removesuffix("ies") + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word.removesuffix("es")
    return word.removesuffix("s")


def is_unspaced(word: str) -> bool:
    """Whether a word starts in a script that puts no spaces between words, as Chinese does."""
    match = _RUN.match(word)
    return bool(match and match["unspaced"])


def _undo_ocr_slips(run: str) -> str:
    """OCR reads 0, 1 and 5 for o, l and s, and the other way round."""
    if sum(map(str.isalpha, run)) >= MIN_MENDED_LETTERS and _DIGIT_IN_WORD.fullmatch(run):
        return run.translate(_AS_LETTERS)
    if _LETTER_IN_NUMBER.fullmatch(run):
        return run.translate(_AS_DIGITS)
    return run
