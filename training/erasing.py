"""Takes an answer off a written document, so that the same question has none and the nearest thing left is a decoy.

The questions that were written to have no answer ask for unusual things. Callers also ask for the due date where there
is none, and without these the weights would learn that a usual question is always answered.
"""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace

from qcuegraph.graph.boxes import as_quads
from qcuegraph.graph.page import Page, build_page
from qcuegraph.graph.text import words
from training.drawing import DrawnDocument, Place, WrittenQuestion, nodes_at

ERASURES_PER_DOCUMENT = 4
MIN_DISTINCT_CHARACTERS = 5  # of a value, for another line that prints it to be taken for the same value


def with_an_answer_erased(documents: Iterable[DrawnDocument]) -> Iterator[DrawnDocument]:
    """A few copies of each, each with one question. One that asks for several values loses one of them."""
    chance = random.Random(0)
    for document in documents:
        page = build_page(document.page)
        erasable = [each for each in document.questions if each.values and all(nodes_at(page, v) for v in each.values)]
        for question in chance.sample(erasable, min(ERASURES_PER_DOCUMENT, len(erasable))):
            erased = _lines_that_answer(page, question, chance.choice(question.values))
            kept = [node for node in range(len(page)) if node not in erased]
            without = replace(
                document.page,
                texts=[page.texts[node] for node in kept],
                quads=as_quads(page.boxes[kept]),
                thicknesses=page.thicknesses[kept].astype(float),
            )
            yield DrawnDocument(document.name, without, [WrittenQuestion(question.text, [], [], [])])


def _lines_that_answer(page: Page, question: WrittenQuestion, value_place: Place) -> set[int]:
    """The rows or the blocks that hold one of its values, there or anywhere else, and its first label."""
    place = nodes_at(page, value_place)
    value = " ".join(page.words_of(place[0]))
    place += [node for repeat in question.repeats for node in nodes_at(page, repeat)]
    if len(value) >= MIN_DISTINCT_CHARACTERS:
        place += [node for node, text in enumerate(page.texts) if value in " ".join(words(text))]
    erased = set(place)
    for node in place:
        holder = page.row_of[node][1] if node in page.row_of else page.block_of.get(node)
        erased.update(holder.nodes if holder else [])
    if place[0] not in page.row_of and question.context and len(question.values) == 1:
        erased.update(nodes_at(page, question.context[0]))
    return erased
