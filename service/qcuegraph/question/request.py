"""A question, taken apart once."""

from dataclasses import dataclass

from qcuegraph.graph.text import fold, words
from qcuegraph.question.cues import cues_of
from qcuegraph.question.intent import Intent, intent_of
from qcuegraph.question.patterns import QUOTATION
from qcuegraph.question.word_lists import AND, SIGNS_OF_ENGLISH, STOP_WORDS

MAX_TERMS = 32  # bounds the work that a very long question can cause


@dataclass(frozen=True, slots=True)
class Request:
    """What a caller asks of a document. The comments show it for: What is the "Unit price"?"""

    text: str  # folded: what is the "unit price"?
    words: list[str]  # what, is, the, unit, price
    terms: list[str]  # the distinct words that are not stop words, in order: unit, price
    quoted: frozenset[str]  # the words between quotation marks: unit, price
    cues: int  # a bit set of Cue: MONEY

    @property
    def intent(self) -> Intent:
        return intent_of(self.text)

    @property
    def is_in_english(self) -> bool:
        """False also for a question too terse to tell."""
        return not SIGNS_OF_ENGLISH.isdisjoint(self.words)

    @property
    def quotes_only_stop_words(self) -> bool:
        """As a question about the field "To" of a memo does."""
        return _only_stop_words(self.quoted)

    @property
    def joined_words(self) -> list[set[str]]:
        """The two words on either side of each "and"."""
        if AND.isdisjoint(self.words):
            return []
        triples = zip(self.words, self.words[1:], self.words[2:], strict=False)
        return [{before, after} for before, word, after in triples if word in AND]


def understand(question: str) -> Request:
    """Folds a question, and finds its terms, what it quotes and its cues."""
    text = " ".join(fold(question).split())
    all_words = words(text)
    quoted = frozenset(word for match in QUOTATION.finditer(text) for word in words(match[1] or match[2]))
    ignored = STOP_WORDS - quoted if _only_stop_words(quoted) else STOP_WORDS
    terms = list(dict.fromkeys(word for word in all_words if word not in ignored))
    return Request(text, all_words, terms[:MAX_TERMS], quoted, cues_of(all_words))


def _only_stop_words(quoted: frozenset[str]) -> bool:
    return bool(quoted) and quoted <= STOP_WORDS
