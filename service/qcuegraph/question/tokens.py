"""What the parser sees of a question: its words and punctuation, each with a few features."""

import re
from typing import NamedTuple

from qcuegraph.graph.text import singular, words

PREFIX_LETTERS, SUFFIX_LETTERS = 4, 3
FEATURES_PER_TOKEN = 4

_MARKS = ',;:?!&/+()"“”„«»¿、，；：？！。\n'
_CHUNK = re.compile(rf"(?:[^\s.{_MARKS}]++|(?<=\d)[,:/](?=\d)|\.(?=\w)|(?<=[^\W\d])&(?=[^\W\d]\b))+|[.{_MARKS}]")
_POSSESSIVE = re.compile(r"['’]s\b")
_SHORT_FISCAL_YEAR = re.compile(r"[Ff][Yy](?<!\w..) ?['’]?(?=\d\d\b)")
SENTENCE_ENDS = frozenset(".?!。？！\n")


class Token(NamedTuple):
    text: str  # a word as `text.words` gives it, or a mark of punctuation
    shape: str  # "mark", "number", "lower", "first" (of its sentence, with a capital), "capitalised" or "upper"


def tokens_of(question: str) -> list[Token]:
    """The question "Vendor's VAT, FY24" gives vendor, vat, a comma, fy and 2024."""
    found: list[Token] = []
    for chunk in _CHUNK.findall(_SHORT_FISCAL_YEAR.sub("FY 20", _POSSESSIVE.sub("", question))):
        if chunk in _MARKS or chunk == ".":
            found.append(Token(chunk, "mark"))
            continue
        if chunk.isupper() and len(chunk) > 1:
            shape = "upper"
        elif chunk[0].isupper():
            shape = "capitalised" if found and found[-1].text not in SENTENCE_ENDS else "first"
        else:
            shape = "lower"
        # A plain word is spared `words`, which is slower. Of those, it respells only "percentage", as "percent".
        if chunk.isascii() and chunk.isalpha() and chunk.lower() != "percentage":
            found.append(Token(singular(chunk.lower()), shape))
        else:
            found += [Token(word, "number" if word[0].isdigit() else shape) for word in words(chunk)]
    return found


def features_of(token: Token) -> tuple[str, str, str, str]:
    """The word, its start, its end and its shape. A pair of Chinese characters gives each of the two."""
    text = "0" * len(token.text) if token.shape == "number" else token.text
    is_pair = len(text) == 2 and not text.isascii()
    start, end = (text[0], text[1]) if is_pair else (text[:PREFIX_LETTERS], text[-SUFFIX_LETTERS:])
    return text, start + "-", "-" + end, "=" + token.shape
