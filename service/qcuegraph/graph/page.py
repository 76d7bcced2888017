"""One page's graph, and how it is built from what extraction found."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from qcuegraph.graph import ties
from qcuegraph.graph.blocks import find_blocks
from qcuegraph.graph.boxes import (
    Box,
    Floats,
    Frame,
    Ints,
    as_boxes,
    enclose,
    letter_heights,
    quad_thicknesses,
    union,
    without_margins,
)
from qcuegraph.graph.companions import Companions
from qcuegraph.graph.form_labels import labels_of_fields
from qcuegraph.graph.kinds import Kind, bits, kinds_of
from qcuegraph.graph.layout import Layout
from qcuegraph.graph.lines import PageLines
from qcuegraph.graph.linking import link_lines
from qcuegraph.graph.order import reading_order
from qcuegraph.graph.relations import DIRECTIONS, Relations
from qcuegraph.graph.structure import Block, Row, Structure, Table
from qcuegraph.graph.tables import find_tables
from qcuegraph.graph.text_limits import within_limits
from qcuegraph.graph.traits import measure_traits
from qcuegraph.graph.vocabulary import EMPTY_WORD, Vocabulary, index_words

Content = Literal["text", "chart", "photo", "unreadable"]

UNREAD = "\ufffd"  # stands in a line's text for letters that are printed there, but that could not be read
UNDRAWN = f"▯{UNREAD}"  # is the text of a line that no font on the machine could draw
_UNREAD_IN_WORD = re.compile(rf"[^\W\d]{UNREAD}|{UNREAD}[^\W\d]")
_WORD = re.compile(r"[^\W\d]{2}")

MIN_STRAIGHT_SHARE = 0.8  # of its upright box. A line that is at least this thick counts as straight and level


def _no_quads() -> Floats:
    return np.empty((0, 4, 2), np.float32)


@dataclass(frozen=True)
class ExtractedPage:
    """What extraction found on a page, in any order. Quads are (n, 4, 2) corners in the page's frame."""

    frame: Frame
    texts: Sequence[str]
    quads: Floats  # one for each text
    marks: Floats = field(default_factory=_no_quads)  # ink that was not read: handwriting, ticks, stamps, logos
    content: Content = "text"
    picture_share: float = 0.0  # of the page, under ink too large to be a mark
    layout: Layout | None = None
    rules: Floats = field(default_factory=_no_quads)  # thin: table borders, underlines, sides of boxes
    fields: Floats = field(default_factory=_no_quads)  # where a PDF form takes a value
    thicknesses: Floats | None = None  # for each text, that of its quad if it were straight. None if all of them are
    is_from_pdf: bool = False  # the lines were read from a PDF as it is drawn here, not from an image or the caller

    @property
    def straight_thicknesses(self) -> Floats:
        return quad_thicknesses(self.quads) if self.thicknesses is None else self.thicknesses

    def keeping(self, lines: list[int]) -> "ExtractedPage":
        """The page with only these of its lines."""
        texts = [self.texts[line] for line in lines]
        return replace(self, texts=texts, quads=self.quads[lines], thicknesses=self.straight_thicknesses[lines])


@dataclass(frozen=True, eq=False)
class Page:
    """A page's graph. Its length is its number of nodes, n.

    A *node* is a line of text, and its id is its place in reading order. A *piece* is anything that a view can show:
    a node or, from id n on, a mark.
    """

    frame: Frame
    content: Content
    picture_share: float
    texts: list[str]
    boxes: Ints  # (pieces, 4) in the page's frame
    upright_boxes: Ints  # (pieces, 4) once the page is rotated upright
    thicknesses: Ints  # (pieces,) the height that each one's box would have if it were straight and level
    relations: Relations
    kinds: Ints  # (n,) bit sets of Kind
    traits: Floats  # (n, traits), in the order of TRAIT_NAMES
    clusters: Ints  # (n,) equal for nodes whose letters touch
    marks_beside: Ints  # (pairs, 2) a node, and the piece id of a mark beside it, in order of node
    structure: Structure
    vocabulary: Vocabulary
    word_ids: Ints  # every node's words, end to end, as ids in the vocabulary
    word_starts: Ints  # (n,) where each node's words start in `word_ids`
    layout: Layout | None  # once it is turned upright. None in most PDFs, whose pages are measured when wanted
    is_from_pdf: bool
    # What ranking, selection and planning have worked out about it, each under keys of its own. It is not stored.
    derived: dict[object, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def box_of(self) -> list[Box]:
        """`boxes` as tuples, by piece id."""
        return as_boxes(self.boxes)

    def words_of(self, node: int) -> list[str]:
        """A line's words, as `text.words` gives them."""
        end = self.word_starts.item(node + 1) if node + 1 < len(self) else len(self.word_ids)
        word_ids = self.word_ids[self.word_starts.item(node) : end].tolist()
        return [self.vocabulary.words[word_id] for word_id in word_ids if word_id != EMPTY_WORD]

    def top_of(self, piece: int) -> int:
        """On the upright page."""
        return self.upright_box_of[piece][1]

    def box_around(self, pieces: Iterable[int]) -> Box:
        """The smallest box that holds these pieces, in the page's frame."""
        return union(map(self.box_of.__getitem__, pieces))

    @cached_property
    def upright_box_of(self) -> list[Box]:
        """`upright_boxes` as tuples, by piece id."""
        return as_boxes(self.upright_boxes)

    @cached_property
    def letter_boxes(self) -> Ints:
        """(pieces, 4) `upright_boxes` without the margin that OCR leaves around letters, stored by column."""
        return np.asfortranarray(without_margins(self.upright_boxes, self.thicknesses))

    @cached_property
    def letter_heights(self) -> list[int]:
        """The nodes' `thicknesses`, by which views are sized."""
        heights: list[int] = self.thicknesses[: len(self)].tolist()
        return heights

    @cached_property
    def text_height(self) -> int:
        """The median of `letter_heights`."""
        return sorted(self.letter_heights)[len(self) // 2] if len(self) else 0

    @cached_property
    def partly_read(self) -> frozenset[int]:
        """The nodes that hold letters or signs which could not be read."""
        return frozenset(node for node, text in enumerate(self.texts) if UNREAD in text)

    @cached_property
    def broken_word_share(self) -> float:
        """Of the lines with words, those in which a word lacks letters. An unread sign by a number breaks no word."""
        broken = {node for node in self.partly_read if _UNREAD_IN_WORD.search(self.texts[node])}
        if not broken:
            return 0.0
        return len(broken) / len(broken.union(node for node, text in enumerate(self.texts) if _WORD.search(text)))

    @cached_property
    def centrality(self) -> Floats:
        """For each node, the share of the four directions in which it has a neighbour."""
        return np.asarray(np.mean([self.relations.has(direction) for direction in DIRECTIONS], axis=0))

    @cached_property
    def block_of(self) -> dict[int, Block]:
        """By node, for those outside tables."""
        return {node: block for block in self.structure.blocks for node in block.nodes}

    @cached_property
    def row_of(self) -> dict[int, tuple[Table, Row]]:
        """By node, for those in the body of a table."""
        return {node: (table, row) for table in self.structure.tables for row in table.rows for node in row.nodes}

    @cached_property
    def companions(self) -> Companions:
        return Companions(self.clusters, self.marks_beside)


def build_page(extracted: ExtractedPage) -> Page:
    """Works out all that is known of a page before any question."""
    frame = extracted.frame
    order = reading_order(frame.upright_boxes(extracted.quads))
    text = within_limits([" ".join(extracted.texts[line].split()) for line in order], ending=UNREAD)
    texts = text.texts
    quads = np.concatenate([extracted.quads[order], extracted.marks])
    upright_boxes = frame.upright_boxes(quads)
    line_boxes, mark_boxes = upright_boxes[: len(texts)], upright_boxes[len(texts) :]

    kinds = np.array(list(map(kinds_of, texts)), np.int64)
    kinds[labels_of_fields(line_boxes, frame.upright_boxes(extracted.fields))] |= bits(Kind.KEY)
    # A year or a date over a column is its header, though it is made of digits.
    is_bare_number = (kinds & bits(Kind.NUMERIC, Kind.YEAR, Kind.DATE)) == bits(Kind.NUMERIC)
    relations = link_lines(line_boxes, is_bare_number)
    marks_beside = ties.marks_beside(line_boxes, relations, mark_boxes)
    marks_beside[:, 1] += len(texts)  # marks are numbered after the nodes
    lines = PageLines(texts, kinds, line_boxes, relations, frame.upright_boxes(extracted.rules))
    tables = find_tables(lines)
    options = ties.nodes_with_tick_box(texts, upright_boxes, marks_beside)
    blocks = find_blocks(lines, {node for table in tables for node in table.nodes}, options)
    vocabulary, word_ids, word_starts = index_words(text.words_by_line)
    return Page(
        frame=frame,
        content="unreadable" if text.is_cut else extracted.content,
        picture_share=extracted.picture_share,
        texts=texts,
        boxes=enclose(quads, frame.width, frame.height),
        upright_boxes=upright_boxes,
        thicknesses=np.concatenate([_line_thicknesses(extracted, order, line_boxes), letter_heights(mark_boxes)]),
        relations=relations,
        kinds=kinds,
        traits=measure_traits(texts, line_boxes, relations, frame.upright_size),
        clusters=ties.clusters(line_boxes),
        marks_beside=marks_beside,
        structure=Structure(blocks, tables),
        vocabulary=vocabulary,
        word_ids=word_ids,
        word_starts=word_starts,
        layout=extracted.layout,
        is_from_pdf=extracted.is_from_pdf,
    )


def _line_thicknesses(extracted: ExtractedPage, order: list[int], upright_boxes: Ints) -> Ints:
    """In reading order. A curved or tilted line is thinner than its box. Any other has exactly its box's height."""
    thicknesses, heights = np.maximum(1, np.rint(extracted.straight_thicknesses[order])), letter_heights(upright_boxes)
    return np.where(thicknesses < MIN_STRAIGHT_SHARE * heights, thicknesses, heights).astype(np.int32)
