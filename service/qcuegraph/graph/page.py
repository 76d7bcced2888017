"""One page's graph, and how it is built from what extraction found."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from qcuegraph.graph import ties
from qcuegraph.graph.boxes import Box, Floats, Frame, Ints, as_boxes, enclose
from qcuegraph.graph.kinds import Kind, bits, kinds_of
from qcuegraph.graph.order import reading_order
from qcuegraph.graph.relations import Edge, relate
from qcuegraph.graph.text import words
from qcuegraph.graph.traits import describe
from qcuegraph.graph.vocabulary import Vocabulary, index_words

Content = Literal["text", "chart", "photo", "unreadable"]
_TICK_BOX = re.compile(r"[☐☑☒□■◻◼○●◯⊠⊗区口✓✔] ?[A-Za-z0-9]|[\[(] ?[xX✓]? ?[\])]")


def _no_quads() -> Floats:
    return np.empty((0, 4, 2), np.float32)


@dataclass(frozen=True)
class Sighting:
    """What extraction found on a page. Quads are (n, 4, 2) corners in the page's frame."""

    frame: Frame
    texts: Sequence[str]
    quads: Floats
    marks: Floats = field(default_factory=_no_quads)  # ink that was not read: handwriting, ticks, stamps, logos
    content: Content = "text"
    pictured: float = 0.0  # share of the page under ink too large to be a mark


@dataclass(frozen=True, eq=False)
class Page:
    """n nodes in reading order. A *piece* is a node or, from id n on, a mark."""

    frame: Frame
    content: Content
    pictured: float
    texts: list[str]
    boxes: Ints  # (pieces, 4) in the page's frame
    upright: Ints  # (pieces, 4) once the page is turned upright
    edges: Ints  # (EDGE_ROWS, n)
    kinds: Ints  # (n,) bit sets of Kind
    traits: Floats  # (n, TRAITS)
    clusters: Ints  # (n,) equal for nodes whose letters touch
    beside: Ints  # (k, 2) a node and a mark's piece id
    vocabulary: Vocabulary
    tokens: Ints  # every node's word ids, end to end
    starts: Ints  # (n,) where each node's words start in `tokens`
    memo: dict[object, Any] = field(default_factory=dict, repr=False)  # what a scorer derives from this page

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def box_of(self) -> list[Box]:
        return as_boxes(self.boxes)

    @cached_property
    def upright_of(self) -> list[Box]:
        return as_boxes(self.upright)

    @cached_property
    def letter_heights(self) -> list[int]:
        """Each node's box height, or width where its text runs sideways."""
        width, height = (self.upright[: len(self), 2:] - self.upright[: len(self), :2]).T
        heights: list[int] = np.where(height > 2 * width, width, height).tolist()
        return heights

    @cached_property
    def text_height(self) -> int:
        return sorted(self.letter_heights)[len(self) // 2] if len(self) else 0

    @cached_property
    def centrality(self) -> Floats:
        """Each node's share of the four direct neighbours that it could have."""
        return np.asarray((self.edges[[Edge.LEFT, Edge.RIGHT, Edge.ABOVE, Edge.BELOW]] < len(self)).mean(axis=0))

    @cached_property
    def companions(self) -> dict[int, list[int]]:
        """For the nodes that have any, the pieces without which they cannot be shown."""
        members: dict[int, list[int]] = {}
        for node in np.flatnonzero(self.clusters != np.arange(len(self))).tolist():
            first = int(self.clusters[node])
            members.setdefault(first, [first]).append(node)
        found = {node: list(cluster) for cluster in members.values() for node in cluster}
        for node, mark in self.beside.tolist():
            found.setdefault(node, []).append(mark)
        return found

    @cached_property
    def options(self) -> set[int]:
        """The lines that have a tick box: read as a character, or a small mark just before them."""
        found = {node for node, text in enumerate(self.texts) if _TICK_BOX.match(text)}
        for node, mark in self.beside.tolist():
            (x0, y0, _, y1), (left, top, right, bottom) = self.upright_of[node], self.upright_of[mark]
            height = y1 - y0
            is_small = max(right - left, bottom - top) < 1.8 * height
            if is_small and top < (y0 + y1) / 2 < bottom and -height / 2 < x0 - right < 1.5 * height:
                found.add(node)
        return found

    def neighbour(self, node: int, edge: int) -> int | None:
        other: int = self.edges.item(edge, node)
        return other if other < len(self.texts) else None


def build_page(sighting: Sighting) -> Page:
    frame = sighting.frame
    order = reading_order(frame.upright(sighting.quads))
    n = len(order)
    texts = [" ".join(sighting.texts[at].split()) for at in order]
    quads = np.concatenate([sighting.quads[order], sighting.marks])
    upright = frame.upright(quads)
    kinds = np.array([kinds_of(text) for text in texts], np.int64)
    # A year or a date over a column is its header, though it is made of digits.
    numeric = (kinds & bits(Kind.NUMERIC, Kind.YEAR, Kind.DATE)) == bits(Kind.NUMERIC)
    edges = relate(upright[:n], numeric)
    vocabulary, tokens, starts = index_words([words(text) for text in texts])
    return Page(
        frame=frame,
        content=sighting.content,
        pictured=sighting.pictured,
        texts=texts,
        boxes=enclose(quads, frame.width, frame.height),
        upright=upright,
        edges=edges,
        kinds=kinds,
        traits=describe(texts, upright[:n], edges, frame.upright_size),
        clusters=ties.clusters(upright[:n]),
        beside=ties.marks_beside(upright[:n], edges, upright[n:]) + np.array([0, n], np.int32),
        vocabulary=vocabulary,
        tokens=tokens,
        starts=starts,
    )
