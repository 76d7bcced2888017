"""Recognises requests that only the caller's own image can answer, from their wording.

A compact page keeps the ink, its colour and its order. It does not keep positions, distances or pixels, so a request
for a bounding box, a click or a verdict on the margins would get a wrong answer from it, with no sign of trouble.
A miss therefore costs an answer and a false alarm only costs tokens, and doubtful wording counts as a need.

The wording itself is in `appearance_terms`. This module splits a text into words and looks them up.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, product

from qcuegraph.question import appearance_terms as terms
from qcuegraph.question.appearance_terms import Need, Rule

__all__ = ["Need", "need_for_original", "need_of_definition", "need_of_model"]

# Where a text has several needs, the earliest of these is reported: a screen agent also speaks of coordinates.
_PRECEDENCE: tuple[Need, ...] = ("screen_control", "coordinates", "page_look")

# A long text is read a block at a time, which bounds memory. Blocks overlap so that no phrase is lost at a cut.
BLOCK_CHARS = 65_536
OVERLAP_CHARS = 512

# A stem such as "rotat*" is looked up by this many of its first letters.
_STEM_KEY_CHARS = 4

# The capital is matched first and what precedes it is checked after, since a search for a capital is quicker.
_CAPITAL_INSIDE_NAME = re.compile(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)(?=[a-z]{2}))")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_LOWER_CASE_OR_SPACE = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ") for byte in range(256)
)
_SCRIPTS_SPLIT_BY_CHARACTER = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_PLAIN_LETTERS = str.maketrans("ıłđø", "ildo")  # Unicode does not take these apart into a letter and an accent


def need_for_original(text: str) -> Need | None:
    """Why a question, a user's message or a system prompt needs the original image, or None if it does not.

    "Give the bounding box of the stamp" gives "coordinates". "What was the gross margin?" gives None.
    """
    for start in range(0, len(text), BLOCK_CHARS):
        block = text[max(0, start - OVERLAP_CHARS) : start + BLOCK_CHARS]
        needs = _needs_of_words(_words(block))
        if terms.GROUNDING_TAG.search(block):
            needs.add("coordinates")
        if needs:
            return _foremost(needs)
    return None


def need_of_model(name: str) -> Need | None:
    """Some models reply with boxes, clicks or an edited image whatever they are asked."""
    return next((need for need, models in terms.MODELS.items() if models.search(name.lower())), None)


def need_of_definition(json_text: str) -> Need | None:
    """Why a request's tools or its output schema, serialised as JSON, need the original image, or None.

    A name counts for more than a word in a sentence does: a tool named "click" drives a screen.
    """
    try:
        definition = json.loads(json_text)
    except (ValueError, RecursionError):
        return need_for_original(json_text)

    needs: set[Need | None] = set()
    wording: list[str] = []
    for value in _values_inside(definition):
        if isinstance(value, str) and value not in terms.JSON_TYPES:
            wording.append(value)
        elif isinstance(value, dict):
            field_names = _field_names(value)
            wording.extend(field_names)
            needs.add(_need_of_fields(field_names))
            if _is_screen_tool(value):
                needs.add("screen_control")
    needs.add(need_for_original("\n".join(wording)))
    return _foremost(needs)


def _foremost(needs: Iterable[Need | None]) -> Need | None:
    return min(filter(None, needs), key=_PRECEDENCE.index, default=None)


def _values_inside(definition: object) -> Iterator[object]:
    """Every value at every depth, in the order written."""
    waiting = [definition]
    while waiting:
        value = waiting.pop()
        yield value
        if isinstance(value, dict):
            waiting.extend(reversed(value.values()))
        elif isinstance(value, list):
            waiting.extend(reversed(value))


def _field_names(json_object: dict[str, object]) -> list[str]:
    """The names that one JSON object declares, without the keywords of JSON Schema."""
    properties = json_object.get("properties")
    if isinstance(properties, dict):
        return list(properties)
    return [key for key in json_object if key not in terms.SCHEMA_KEYWORDS]


def _need_of_fields(field_names: list[str]) -> Need | None:
    """Fields of one object are judged together: "width" and "height" may be a parcel's, but not beside "top"."""
    names = [_words(name) for name in field_names]
    first_and_last_words = {word for name in names for word in name[:1] + name[-1:]}
    if any(group <= first_and_last_words for group in terms.FIELDS_OF_A_POSITION):
        return "coordinates"
    return _foremost(terms.FIELD_NEEDS.get(" ".join(name)) for name in names)


def _is_screen_tool(json_object: dict[str, object]) -> bool:
    """By the tool's name, by its type where the vendor defines it, or by the actions that it offers."""
    for key in ("name", "type", "server_label"):
        name = json_object.get(key)
        if isinstance(name, str) and name not in terms.JSON_TYPES and _names_screen_action(name):
            return True
    choices = json_object.get("enum")
    if not isinstance(choices, list):
        return False
    words = set(_words(" ".join(choice for choice in choices if isinstance(choice, str))))
    # One action proves nothing, since "click" is also an event in an advertising report.
    return len(words & terms.SCREEN_ACTIONS) >= 2 and words.isdisjoint(terms.WAYS_TO_PAY)


def _names_screen_action(name: str) -> bool:
    words = _words(name)
    if " ".join(words) in terms.SCREEN_TOOL_NAMES:
        return True
    return not terms.SCREEN_TOOL_WORDS.isdisjoint(words) and terms.REPORT_TOOL_WORDS.isdisjoint(words)


def _words(text: str) -> list[str]:
    """Words in lower case and without accents: "boundingBox" and "BOUNDING_BOX" both give "bounding", "box".

    Chinese, Japanese and Korean give a word for each character, so their terms are found whatever is joined to them.
    """
    text = _CAPITAL_INSIDE_NAME.sub(lambda capital: " " + capital[0], text)
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_run, text)
    return text.encode().translate(_LOWER_CASE_OR_SPACE).decode().split()


def _fold_run(run: re.Match[str]) -> str:
    return "".join(map(_fold_character, unicodedata.normalize("NFKC", run[0])))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":  # neither a letter, a mark nor a number
        return " "
    if unicodedata.name(character, "").startswith(_SCRIPTS_SPLIT_BY_CHARACTER):
        return f" {character} "
    parts = unicodedata.normalize("NFD", character.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part)).translate(_PLAIN_LETTERS)


@dataclass(frozen=True, slots=True)
class _Phrase:
    """Words that must follow one another. One that ends in "*" is a stem, and matches any ending."""

    words: tuple[str, ...]
    key_index: int  # of the word that the phrase is looked up by

    def is_at(self, words: list[str], key_position: int) -> bool:
        start = key_position - self.key_index
        if start < 0 or start + len(self.words) > len(words):
            return False
        return all(map(_matches, words[start : start + len(self.words)], self.words))


def _matches(word: str, wanted: str) -> bool:
    return word == wanted or (wanted[-1] == "*" and word.startswith(wanted[:-1]))


def _parse_phrases(listing: str) -> Iterator[_Phrase]:
    """The phrases of a list written as `appearance_terms` describes."""
    for entry in listing.replace("\n", ",").split(","):
        for spelling in product(*(choices.split("/") for choices in entry.split())):
            words: list[str] = []
            for part in spelling:
                words += _words(part)
                if part.endswith("*"):
                    words[-1] += "*"
            if words:
                # The longest word is usually the rarest.
                key = max(filter(_can_be_key, words), key=len)
                yield _Phrase(tuple(words), words.index(key))


def _can_be_key(word: str) -> bool:
    return not word.endswith("*") or len(word) > _STEM_KEY_CHARS


class _PhraseIndex:
    """Finds many phrases in a text at the cost of a look-up or two for each distinct word."""

    def __init__(self, phrases: Iterable[_Phrase]) -> None:
        self._by_key: dict[str, list[_Phrase]] = {}
        for phrase in phrases:
            self._by_key.setdefault(phrase.words[phrase.key_index], []).append(phrase)
        self._stems_by_start: dict[str, list[str]] = {}
        for key in self._by_key:
            if key.endswith("*"):
                self._stems_by_start.setdefault(key[:_STEM_KEY_CHARS], []).append(key)

    def find(self, words: list[str]) -> Iterator[tuple[_Phrase, int]]:
        """Each phrase that occurs, with the position of its first word."""
        candidates = self._candidates(set(words))
        if not candidates:
            return
        for position in compress(range(len(words)), map(candidates.__contains__, words)):
            for phrase in candidates[words[position]]:
                if phrase.is_at(words, position):
                    yield phrase, position - phrase.key_index

    def occurs_in(self, words: list[str]) -> bool:
        return any(self.find(words))

    def _candidates(self, vocabulary: set[str]) -> dict[str, list[_Phrase]]:
        """For each word that is a key, those of its phrases whose other whole words are in the text too."""
        candidates: dict[str, list[_Phrase]] = {}
        for word in vocabulary:
            phrases = self._by_key.get(word, [])
            for stem in self._stems_by_start.get(word[:_STEM_KEY_CHARS], ()):
                if _matches(word, stem):
                    phrases = phrases + self._by_key[stem]
            for phrase in phrases:
                if all(wanted in vocabulary or wanted[-1] == "*" for wanted in phrase.words):
                    candidates.setdefault(word, []).append(phrase)
        return candidates


def _rules_by_phrase() -> dict[_Phrase, list[Rule]]:
    rules: dict[_Phrase, list[Rule]] = {}
    for rule in terms.RULES:
        for phrase in _parse_phrases(rule.phrases):
            rules.setdefault(phrase, []).append(rule)
    return rules


_RULES_BY_PHRASE = _rules_by_phrase()
_TRIGGERS = _PhraseIndex(_RULES_BY_PHRASE)
_INDEX_OF = {
    listing: _PhraseIndex(_parse_phrases(listing)) for rule in terms.RULES for listing in (rule.near, rule.unless)
}


def _needs_of_words(words: list[str]) -> set[Need]:
    needs: set[Need] = set()
    for phrase, start in _TRIGGERS.find(words):
        end = start + len(phrase.words)
        for rule in _RULES_BY_PHRASE[phrase]:
            if rule.need not in needs and _holds(rule, words, start, end):
                needs.add(rule.need)
    return needs


def _holds(rule: Rule, words: list[str], start: int, end: int) -> bool:
    """Whether the surroundings of `words[start:end]`, which is one of the rule's phrases, are as the rule asks."""
    reach = rule.reach_words
    if words[start][0] >= terms.FIRST_CJK_CHARACTER:
        reach *= 2  # each character counts as a word there, and a real word has about two
    surroundings = words[max(0, start - reach) : end + reach]
    if rule.near and not _INDEX_OF[rule.near].occurs_in(surroundings):
        return False
    return not (rule.unless and _INDEX_OF[rule.unless].occurs_in(surroundings))
