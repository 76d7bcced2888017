"""What a caller asks of a document. `parser` makes one from a question."""

from dataclasses import dataclass
from typing import Literal

from qcuegraph.graph.boxes import Floats

Intent = Literal[
    "lookup",  # one value: "What is the total?"
    "several",  # a few values that it names: "invoice no & due date"
    "page",  # a list, a count, a comparison of rows, a summary
    "document",  # the same, over every page: "How many tables are there?"
    "nothing",  # it asks for no content: "Answer briefly."
]


@dataclass(frozen=True, slots=True)
class Term:
    """A word that is to be sought on the page."""

    word: str
    is_qualifier: bool  # it narrows the field, as a party or a year does
    is_capitalised: bool  # within its sentence, as a name is
    is_quoted: bool
    may_be_framing: bool  # the parser took it for no part of the request, but it is not a word that commonly is


@dataclass(frozen=True, slots=True)
class Field:
    """One value that is wanted. In "the vendor's phone and fax" there are two: vendor, phone and vendor, fax."""

    terms: list[Term]  # distinct, and in the question's order
    vectors: Floats  # (terms, dimensions)
    cues: int  # a bit set of Cue

    @property
    def words(self) -> list[str]:
        return [term.word for term in self.terms]

    def keeping(self, places: list[int]) -> "Field":
        """The field with only these of its terms."""
        return Field([self.terms[place] for place in places], self.vectors[places], self.cues)


@dataclass(frozen=True, slots=True)
class Request:
    text: str  # folded
    words: list[str]  # all of them
    intent: Intent
    lookup_probability: float  # that it wants only values that it names, one or several
    needs_original: bool  # it is about positions or the page's look, which only the page's own geometry shows
    whole: Field  # all of its terms and cues together
    fields: list[Field]  # `whole` alone, unless it wants several values

    @property
    def is_lookup(self) -> bool:
        return self.intent in ("lookup", "several")
