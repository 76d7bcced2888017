"""Where a question's answer stands: as the question set says, or else as it is found in the document's lines."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qcuegraph.evaluation.dataset import Example
from qcuegraph.evaluation.measures import covers
from qcuegraph.graph.boxes import Box
from qcuegraph.graph.document import Graph
from qcuegraph.pipeline.weights import request_parser
from qcuegraph.values.printed import PrintedValues

MAX_SHORT_CHARACTERS = 2
_NOT_PRINTED = frozenset(["yes", "no", "true", "false"])  # as an answer, though the word may stand anywhere

Places = Sequence[Sequence[Sequence[float]]]  # any one of them is enough, with all of its boxes
ValuePlaces = Mapping[int, Places]  # by page number


@dataclass(frozen=True)
class AnswerPlaces:
    """Any one answer is enough, and all of its values must be shown."""

    answers: Sequence[Sequence[ValuePlaces]]

    def are_within(self, page_number: int, shown: Sequence[Box]) -> bool:
        return any(all(covers(shown, value.get(page_number, [])) for value in answer) for answer in self.answers)


def places_of_answers(examples: Sequence[Example], graph: Graph) -> list[AnswerPlaces | None]:
    """For one document's questions. None for one that has no boxes, and whose answer is not in the lines."""
    numbers = range(1, len(graph) + 1)
    is_searched = any(example.answers and not example.places for example in examples)
    printed = PrintedValues.of_pages({number: graph.page(number) for number in numbers if is_searched})

    def places_of(example: Example) -> AnswerPlaces | None:
        pages = example.pages or numbers
        if not set(pages) <= set(numbers):  # public sets have such slips, and one must not stop the whole run
            fault = f"{example.file} has pages 1 to {len(graph)}, but a question's `pages` is {pages}."
            print(f"{fault} That question has no coverage.", file=sys.stderr)
            return None
        if example.places:
            return AnswerPlaces([[dict.fromkeys(pages, example.places)]])
        searched = [printed[number] for number in pages if number in printed]
        answers = [answer for answer in example.answers if _can_be_sought(answer, example.question, len(searched))]
        found = [whole for answer in answers if (whole := _find_answer(answer, searched))]
        return AnswerPlaces(found) if found else None

    return list(map(places_of, examples))


def _can_be_sought(answer: str, question: str, page_count: int) -> bool:
    """A short answer, such as a count of 3, stands on many a page by chance."""
    plain = answer.strip(". ").lower()
    if plain in _NOT_PRINTED:
        return False
    return len(plain) > MAX_SHORT_CHARACTERS or (page_count == 1 and request_parser().understand(question).is_lookup)


def _find_answer(answer: str, pages: Sequence[PrintedValues]) -> list[ValuePlaces]:
    """Each of its values, which semicolons divide. Empty unless they all stand on one page."""
    values = [_find_value(value, pages) for value in answer.split(";") if value.strip()]
    return values if values and set.intersection(*map(set, values)) else []


def _find_value(value: str, pages: Sequence[PrintedValues]) -> ValuePlaces:
    return {
        each.page_number: [[each.page.box_of[node] for node in place.nodes] for place in places]
        for each in pages
        if (places := each.find(value))
    }
