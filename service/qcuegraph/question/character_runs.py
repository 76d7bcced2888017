"""What the classifier of requests sees of a text: its sentences, each as the runs of a few characters in it.

Runs need no dictionary or stemmer, so every language is read alike, and a misspelt word keeps most of its runs.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Ints

RUN_LENGTHS = (3, 4, 5, 7, 9)  # characters. The longer ones reach across a space, and so hold pairs of words
BUCKET_BITS = 19  # runs are hashed to this many bits. With more, fewer share a weight, and the weights' file grows
BUCKETS = 2**BUCKET_BITS
# A longer sentence is read in overlapping parts, so that one clause is not drowned by the rest.
MAX_SENTENCE_CHARS, PART_STEP_CHARS = 240, 160

_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？؟।]")
# The capital is matched first and what precedes it is checked after, since a search for a capital is quicker.
_CAPITAL_INSIDE_NAME = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)(?=[a-z]{2}))")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_LOWER_CASE_OR_SPACE = bytes(
    byte if byte > 127 or chr(byte) == "\n" else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)
_SCRIPTS_SPLIT_BY_CHARACTER = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_PLAIN_LETTERS = str.maketrans("ıłđø", "ildo")  # Unicode does not take these apart into a letter and an accent

_LONGEST_RUN = max(RUN_LENGTHS)
_CHARACTER_BYTES = 4  # in UTF-32
_START, _PADDING = "^ ", " " + "$" * _LONGEST_RUN  # so that a run shows where a sentence starts and ends
# A run's hash is the sum of its characters, each times a large odd number. This has a column of those for each length.
_MULTIPLIERS = np.array(
    [
        [pow(0x9E3779B97F4A7C15, 16 * length + place, 2**64) if place < length else 0 for length in RUN_LENGTHS]
        for place in range(_LONGEST_RUN)
    ],
    np.uint64,
)


class Runs(NamedTuple):
    """The different runs in each of some sentences. One that a sentence repeats counts once."""

    buckets: Ints  # the hash of each, sentence by sentence
    counts: Ints  # (sentences,)


def words_of(text: str) -> list[str]:
    """Words in lower case and without accents: "boundingBox" and "BOUNDING_BOX" both give "bounding", "box".

    Chinese, Japanese and Korean give a word for each character.
    """
    return _folded(text).split()


def sentences_of(text: str) -> list[str]:
    """Each different sentence or line, as its words with a space between them."""
    lines = _folded(_SENTENCE_END.sub("\n", text)).split("\n")
    sentences = (" ".join(line.split()) for line in lines)
    return list(dict.fromkeys(part for sentence in sentences if sentence for part in _parts(sentence)))


def runs_of(sentences: list[str]) -> Runs:
    """There is at least one sentence. No run reaches from one into the next."""
    buckets = _buckets_by_place("".join(_START + sentence + _PADDING for sentence in sentences))
    lengths = [len(_START) + len(sentence) for sentence in sentences]
    if len(sentences) == 1:  # as in most questions. There is then no need to keep the sentences' runs apart
        distinct = _distinct(buckets[: lengths[0]])
        return Runs(distinct, np.array([len(distinct)]))
    sentence_of_place = np.repeat(np.arange(len(sentences)), lengths)
    places = np.arange(len(sentence_of_place)) + len(_PADDING) * sentence_of_place
    keys = _distinct(sentence_of_place[:, None] * BUCKETS + buckets.take(places, axis=0))
    sentence_of_run, distinct = np.divmod(keys, BUCKETS)
    return Runs(distinct, np.bincount(sentence_of_run))


def _buckets_by_place(text: str) -> Ints:
    """(places, RUN_LENGTHS): of the runs that start at each place where the longest one fits."""
    # Each row has the characters from one place on. The rows overlap in memory, so nothing is copied.
    shape, strides = (len(text) - _LONGEST_RUN + 1, _LONGEST_RUN), (_CHARACTER_BYTES, _CHARACTER_BYTES)
    characters: Ints = np.ndarray(shape, "<u4", text.encode("utf-32-le"), strides=strides)
    return (characters @ _MULTIPLIERS >> (64 - BUCKET_BITS)).view(np.int64)


def _distinct(numbers: Ints) -> Ints:
    """In order. It is several times quicker than `np.unique`."""
    ordered = numbers.flatten()
    ordered.sort()
    is_first = np.empty(len(ordered), bool)
    is_first[0], is_first[1:] = True, ordered[1:] != ordered[:-1]
    return ordered[is_first]


def _parts(sentence: str) -> list[str]:
    last_start = max(0, len(sentence) - MAX_SENTENCE_CHARS)
    starts = [*range(0, last_start, PART_STEP_CHARS), last_start]
    return [sentence[start : start + MAX_SENTENCE_CHARS] for start in starts]


def _folded(text: str) -> str:
    """Only letters, digits, spaces and line ends."""
    text = _CAPITAL_INSIDE_NAME.sub(lambda capital: " " + capital[0], text)
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_beyond_ascii, text)
    return text.encode().translate(_LOWER_CASE_OR_SPACE).decode()


def _fold_beyond_ascii(characters: re.Match[str]) -> str:
    return "".join(map(_fold_character, unicodedata.normalize("NFKC", characters[0])))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":  # neither a letter, a mark nor a number
        return " "
    if unicodedata.name(character, "").startswith(_SCRIPTS_SPLIT_BY_CHARACTER):
        return f" {character} "
    parts = unicodedata.normalize("NFD", character.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part)).translate(_PLAIN_LETTERS)
