"""Pages of any number of lines, in shapes that a caller's own boxes can take."""

import math
import random

import numpy as np

from qcuegraph.graph.boxes import Frame, as_quads
from qcuegraph.graph.layout import Layout
from qcuegraph.graph.page import ExtractedPage

WORDS = "total amount invoice date harbour supply revenue north south goods paid due order number report".split()
QUESTIONS = [
    "What is the total amount?",
    "What is the revenue of Item 40?",
    "What is the invoice date?",
    "Who paid the order?",
    "How many goods are in the north?",
]


def page_of(lines, **other_boxes):
    """From (text, box) lines, on a page that just holds them. `other_boxes` are its marks, rules and fields."""
    boxes = np.array([box for _, box in lines])
    width, height = (boxes[:, 2:].max(axis=0) + 50).tolist()
    quads = {name: as_quads(np.array(each)) for name, each in other_boxes.items()}
    texts, layout = [text for text, _ in lines], Layout.unmeasured(width, height)
    return ExtractedPage(Frame(width, height), texts, as_quads(boxes), layout=layout, **quads)


def label(number):
    return f"{WORDS[number % len(WORDS)]} {number}"


def cells(count, columns, step=(70, 24), size=(50, 12)):
    """Boxes in rows, from the top left."""
    corners = [(20 + step[0] * (at % columns), 20 + step[1] * (at // columns)) for at in range(count)]
    return [(x, y, x + size[0], y + size[1]) for x, y in corners]


def labelled(boxes):
    return [(label(at), box) for at, box in enumerate(boxes)]


def grid(count):
    return page_of(labelled(cells(count, math.isqrt(count))))


def table(count, columns=10):
    def text(at):
        if at < columns:
            return WORDS[at % len(WORDS)].title()
        return f"{at * 37:,}" if at % columns else f"Item {at // columns}"

    return page_of([(text(at), box) for at, box in enumerate(cells(count, columns))])


def two_rows(count):
    return table(count, columns=count // 2)


def staircase(count):
    """A table in which each row's label is indented under the one before."""
    lines = []
    for row in range(count // 2):
        x, y = 20 + 3 * row, 20 + 10 * row
        lines += [(f"Item {row}", (x, y, x + 40_000, y + 5)), (f"{row * 37:,}", (90_000, y, 90_040, y + 5))]
    return page_of(lines)


def wrapped_cells(count):
    """A table of words, whose last row runs on for all the other lines."""
    spaced = cells(12, 3)
    tight = [(x0, y0 + 85, x1, y1 + 85) for x0, y0, x1, y1 in cells(count - 12, 3, step=(70, 13))]
    return page_of([(WORDS[at % len(WORDS)], box) for at, box in enumerate(spaced + tight)])


def prose(count, columns=4):
    choose = random.Random(0).choices
    boxes = cells(count, columns, step=(460, 15), size=(400, 12))
    return page_of([(" ".join(choose(WORDS, k=9)), box) for box in boxes])


def paragraph(count):
    return prose(count, columns=1)


def footnotes(count):
    """Every line bears a mark, and is a note with that mark."""
    return page_of([(f"* {label(at)}*", box) for at, box in enumerate(cells(count, 1))])


def touching(count):
    return page_of(labelled(cells(count, math.isqrt(count), step=(40, 6))))


def identical(count):
    return page_of(labelled([(20, 20, 220, 50)] * count))


def row(count):
    return page_of(labelled(cells(count, count, step=(40, 0), size=(30, 4))))


def column(count):
    return page_of(labelled(cells(count, 1)))


def scatter(count):
    between, side = random.Random(0).randrange, 60 * math.isqrt(count)
    corners = [(between(side), between(side)) for _ in range(count)]
    boxes = [(x, y, x + between(20, 90), y + between(8, 20)) for x, y in corners]
    return page_of([(label(at) if at % 2 else str(at), box) for at, box in enumerate(boxes)])


def form(count):
    """A field and a mark after each label, and a rule along each row and column."""
    columns = math.isqrt(count)
    boxes = cells(count, columns, step=(140, 24))
    right, bottom = 140 * columns + 20, boxes[-1][3] + 6
    return page_of(
        labelled(boxes),
        fields=[(x1 + 5, y0, x1 + 70, y1) for _, y0, x1, y1 in boxes],
        marks=[(x1 + 10, y0, x1 + 30, y1) for _, y0, x1, y1 in boxes],
        rules=[(14, y, right, y + 1) for y in range(14, bottom + 1, 24)]
        + [(x, 14, x + 1, bottom) for x in range(14, right, 140)],
    )


def heap(count):
    """Lines, marks, rules and fields, all in one place."""
    boxes = [(20 + at % 7, 20 + at % 5, 220, 50) for at in range(count)]
    rules = [(10, 10 + at % 45, 230, 11 + at % 45) for at in range(500)]
    rules += [(10 + at % 220, 10, 11 + at % 220, 60) for at in range(500)]
    return page_of(labelled(boxes), marks=boxes[:400], fields=boxes, rules=rules)


def long_lines(count, characters=2000):
    """No word stands twice."""
    letters = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (count, characters), np.uint8)
    letters[:, 7::8] = ord(" ")
    boxes = cells(count, 1, size=(900, 12))
    return page_of([(line.tobytes().decode(), box) for line, box in zip(letters, boxes, strict=True)])


SHAPES = [
    grid,
    table,
    two_rows,
    staircase,
    wrapped_cells,
    prose,
    paragraph,
    footnotes,
    touching,
    identical,
    row,
    column,
    scatter,
    form,
    heap,
    long_lines,
]
