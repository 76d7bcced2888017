"""A page being laid out, the questions asked of it, and the faults that OCR and people add to both."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.boxes import Frame, as_quads
from qcuegraph.graph.page import ExtractedPage, Page, build_page
from training.pages.values import Values

_ENDINGS = (
    " mentioned in the document| in this document| given in this form| mentioned| shown on the page| specified"
    "| as per the document| given| printed on it| in the letter| listed| on this page| according to the table"
)


@dataclass(eq=False)
class Line:
    """A line of text with its box."""

    text: str
    x0: float
    y0: float
    x1: float
    y1: float


@dataclass
class Asked:
    """A question that may be asked of a sheet. One of greater weight is likelier to be."""

    question: str
    place: list[Line]  # all of these hold the answer together
    others: list[Line] = field(default_factory=list)  # each of these repeats it
    weight: float = 1.0


class LabelledQuestion(NamedTuple):
    """A question about a finished page, with its answer as node ids."""

    text: str
    place: list[int]
    repeats: list[int]


class Sheet:
    """Blocks write at `y`, between `left` and `right`, and move `y` down."""

    def __init__(self, values: Values, width: int, height: int, size: float) -> None:
        self.values = values
        self.width, self.height, self.size = width, height, size
        self.left = values.uniform(0.03, 0.14) * width
        self.right = width - self.left * values.uniform(0.7, 1.2)
        self.y = values.uniform(0.02, 0.12) * height
        self.pitch = values.choice([0.9, 1.0, 1.05, 1.15, 1.3, 1.6])
        self.letter = values.uniform(0.36, 0.54)  # width of a character, in text heights
        self.topic = ""  # what questions may name though it is not beside their answer
        self.lines: list[Line] = []
        self.asked: list[Asked] = []

    @property
    def span(self) -> float:
        return self.right - self.left

    @property
    def room(self) -> float:
        """Lines that still fit."""
        return (0.93 * self.height - self.y) / (self.size * self.pitch)

    def measure(self, text: str, scale: float = 1) -> float:
        """The width of a text."""
        return (len(text) * self.letter + 0.4) * self.size * scale

    def put(self, text: str, x: float, align: float = 0, scale: float = 1, y: float | None = None) -> Line:
        """`align` is 0, 0.5 or 1 for text that starts at, is centred on or ends at `x`."""
        width, top = min(self.measure(text, scale), 0.95 * self.width), self.y if y is None else y
        start = min(max(0, x - align * width), self.width - width)
        self.lines.append(Line(text, start, top, start + width, top + self.size * scale))
        return self.lines[-1]

    def write(self, text: str, align: float = 0, scale: float = 1) -> Line:
        """Puts a line at the cursor, and moves the cursor down."""
        line = self.put(text, self.left + align * self.span, align, scale)
        self.skip(scale)
        return line

    def skip(self, lines: float = 1) -> None:
        self.y += lines * self.size * self.pitch

    def ask(self, templates: str, *place: Line, weight: float = 1, others: list[Line] | None = None) -> None:
        """Notes that one of the templates may be asked, and that the lines of `place` answer it, if any do."""
        self.asked.append(Asked(self.values.one(templates), list(place), others or [], weight))

    def refer(self, label: str) -> str:
        """A printed label as someone asking would give it: whole, cut short, reworded or quoted."""
        values, words = self.values, label.replace("|", " ").strip(" :.").split() or [label]
        if values.chance(0.25):
            return values.one("'{}'|\"{}\"").format(" ".join(words))
        if len(words) > 2 and values.chance(0.3):
            words = [word for word in words if values.chance(0.7)] or words
        if values.chance(0.15):
            at = values.randrange(len(words))
            words[at] = values.relative(words[at])
        if values.chance(0.05):
            values.shuffle(words)
        return " ".join(words).lower()

    def finish(self, count: int) -> tuple[Page, list[LabelledQuestion]]:
        """The page as OCR would give it, and up to `count` questions about it."""
        values = self.values
        stands_in = self._misread()
        kept = list(dict.fromkeys(stands_in.values()))
        slope = values.gauss(0, 0.004)
        boxes = np.array([[line.x0, line.y0, line.x1, line.y1] for line in kept])
        boxes += np.array([[values.gauss(0, 0.07 * (line.y1 - line.y0)) for _ in range(4)] for line in kept])
        boxes[:, [1, 3]] += slope * boxes[:, [0]]
        frame = Frame(self.width, max(self.height, int(boxes[:, 3].max() + self.size)))
        extracted = ExtractedPage(frame, [line.text for line in kept], as_quads(boxes))
        page = build_page(extracted)
        node_at = {box: node for node, box in enumerate(page.box_of)}
        node = {
            line: node_at[tuple(box)]
            for line, box in zip(kept, frame.upright_boxes(extracted.quads).tolist(), strict=True)
        }

        def nodes(lines: list[Line]) -> list[int]:
            return list(dict.fromkeys(node[stands_in[line]] for line in lines if line in stands_in))

        chosen = sorted(self.asked, key=lambda asked: values.expovariate(asked.weight))[:count]
        return page, [
            LabelledQuestion(self._worded(asked), nodes(asked.place), nodes(asked.others)) for asked in chosen
        ]

    def _misread(self) -> dict[Line, Line]:
        """Drops lines, runs close ones together and slips on letters. Maps each line to the one that now holds it."""
        values, stands_in = self.values, {}
        slips = values.choice([0, 0, 0.002, 0.01, 0.04])
        last: Line | None = None
        for line in self.lines:
            if last and values.chance(0.004):
                continue
            line.text = (
                "".join(values.choice(["", "l", "e", "o", " "]) if values.chance(slips) else c for c in line.text)
                or "-"
            )
            if (
                last
                and abs(last.y0 - line.y0) < self.size / 3
                and -self.size < line.x0 - last.x1 < values.uniform(0.2, 1.5) * self.size
            ):
                last.text, last.x1 = last.text + values.one(" | | |") + line.text, line.x1
            else:
                last = line
            stands_in[line] = last
        return stands_in

    def _worded(self, asked: Asked) -> str:
        values, question = self.values, asked.question
        if values.chance(0.2):
            question += values.one(_ENDINGS)
        if self.topic and values.chance(0.12):
            question += f" {values.one('of|for|in|in the|at')} {self.refer(self.topic)}"
        if values.chance(0.15):  # a word that is elsewhere on the page, or nowhere
            question += " " + (
                values.choice(values.choice(self.lines).text.split() or ["it"]) if values.chance(0.7) else values.word()
            )
        if asked.place and values.chance(0.1):
            question += self._position(asked.place[0])
        if values.chance(0.04):
            at = values.randrange(len(question))
            question = question[:at] + question[at + 1 :]
        return question + "?"

    def _position(self, line: Line) -> str:
        x, y = (line.x0 + line.x1) / 2 / self.width, line.y0 / self.height
        row = "top" if y < 0.22 else "bottom" if y > 0.75 else ""
        side = "left" if x < 0.36 else "right" if x > 0.64 else ""
        return f" at the {row} {side} {self.values.one('corner||of the page|side')}" if row else ""
