"""A page's headings, captions and table titles, each with how much it says about the page."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.kinds import Kind, bits, kinds_of
from qcuegraph.graph.page import UNREAD, Page
from qcuegraph.graph.relations import Relation

MAX_HEADINGS = 24  # of one page. The least prominent are dropped
MAX_HEADING_CHARACTERS = 140
MAX_HEADING_LINES = 3
MAX_HEADING_WORDS = 18
MIN_LETTERS, MIN_LETTER_SHARE = 2, 0.55  # of a heading's characters, spaces apart
LONG_WORD_LETTERS = 4  # shorter words stay in lower case in a title
MIN_CAPITALISED_SHARE = 0.7  # of a title's long words
MIN_PROSE_WORDS = 6  # in a line. A shorter one beside a line makes that a cell or a label, and no heading
SHORT_LINE_SHARE = 0.75  # of the characters in a paragraph's longest line
TOP_LINES = 6

# In heights of the page's running text.
LARGER = 1.12  # from which a line is in larger type. Smaller by as much, it is a note or a chart's label
MAX_SIZE = 2.0  # past this, larger type is no more prominent

# What adds to a heading's prominence, beside its size.
CAPTION_BONUS, NUMBER_BONUS, CAPITALS_BONUS, TITLE_CASE_BONUS, TABLE_BONUS, TOP_BONUS = 1.3, 0.8, 0.4, 0.3, 0.4, 0.3
SMALL_TYPE_PENALTY, ONE_WORD_PENALTY = 0.3, 0.3
MIN_PROMINENCE = 0.85

_NUMBER = re.compile(
    r"(?i:item|note|part|section|chapter|article|appendix|annex|kapitel|chapitre|cap[ií]tulo|§) ?[\dIVX]+[A-C]?\b\.?"
    r"|(?:\d{1,2}|[A-H](?=\.))(?:\.\d{1,2}){0,4}\.?(?= [^\W\d_a-z])|第.{1,4}[章节節]"
)
_CAPTION_START = re.compile(r"[^\Wa-z]\S* ?[\dIVXA-F][\dIVX.-]*[a-f]?(?:[:.—–|]| [-–—|(]| [^\W\d_a-z]|$)")
# Dots that lead to a page number, unread letters, a notice, a formula, a page number, or a footnote's mark.
_NOT_IN_A_HEADING = re.compile(rf"(?:\. ?){{4}}|…{{2}}|{UNREAD}|©|=|^(?i:page):? \d|^\d+[A-Z][a-z ]")
_ENDS_MIDWAY = re.compile(r"(?:[,&/-]|\b(?i:and|or|of|the|to|for|in|on|by|with))$")
_NAMES_OR_SENTENCES = re.compile(r"[a-z]{3}\. \S|(?:\w \w+, .*){3}")
_END_OF_RUN_IN_TITLE = re.compile(r"(?<=[a-z]{3})\. (?=[A-Z])")  # as in "5.1 Claims. The Committee shall"
_VALUE_KINDS = bits(Kind.NUMERIC, Kind.WEB, Kind.PHONE, Kind.MONEY)  # a line of these is no heading


class Heading(NamedTuple):
    text: str
    prominence: float  # about 1 for a plain one, and over 2 for a title or a caption
    node: int  # its first line


def headings_of(page: Page) -> list[Heading]:
    """In reading order. Running heads are among them, since only the whole document shows what those are."""
    if not len(page):
        return []
    return most_prominent(_HeadingFinder(page).headings())


def most_prominent(headings: Iterable[Heading]) -> list[Heading]:
    """As many as a page may have, in reading order."""
    by_node = {heading.node: heading for heading in headings}
    kept = sorted(by_node.values(), key=lambda heading: -heading.prominence)[:MAX_HEADINGS]
    return sorted(kept, key=lambda heading: heading.node)


def heading_of_paragraph(lines: list[str], size: float, place: int, *, is_table_title: bool) -> Heading | None:
    """For a paragraph of a page that has no graph yet.

    `size` is in heights of the page's running text, and `place` counts lines from the top.
    """
    text = " ".join(lines[:MAX_HEADING_LINES])
    if _starts_as_caption(lines[0]) and kinds_of(lines[0], among=bits(Kind.CAPTION)):
        return Heading(text[:MAX_HEADING_CHARACTERS], 1 + CAPTION_BONUS, place)
    if len(lines) > MAX_HEADING_LINES or not _is_worded_as_heading(text, is_one_line=len(lines) == 1):
        return None
    if kinds_of(text, among=_VALUE_KINDS):
        return None
    return _weighed(text[:MAX_HEADING_CHARACTERS], size, place, is_table_title=is_table_title)


class _HeadingFinder:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._table_titles = {node for table in page.structure.tables for node in table.caption}
        # By characters and not by lines, since a chart's or a table's many small labels would outvote the text.
        heights = np.repeat(page.letter_heights, [len(text) + 1 for text in page.texts])
        self._usual_height = float(np.median(heights))

    def headings(self) -> Iterator[Heading]:
        page = self._page
        for block in page.structure.blocks:
            if self._is_caption(block.nodes[0]):
                yield Heading(self._text_of(block.nodes[:MAX_HEADING_LINES]), 1 + CAPTION_BONUS, block.nodes[0])
            else:
                yield from filter(None, map(self._heading_of, self._heading_lines(block.nodes)))
        for table in page.structure.tables:
            yield from filter(None, (self._heading_of([node]) for node in table.head))

    def _heading_lines(self, nodes: list[int]) -> Iterator[list[int]]:
        """The headings at a block's start, each with the lines that it wraps on to."""
        page = self._page
        parts: list[list[int]] = []
        for node in nodes[: MAX_HEADING_LINES + 1]:
            if parts and runs_on(page.texts[parts[-1][-1]], page.texts[node]):
                parts[-1].append(node)
            else:
                parts.append([node])
        for part in parts:
            if len(part) > MAX_HEADING_LINES or not (part == nodes or self._is_set_apart(part, nodes)):
                return
            yield part

    def _is_set_apart(self, part: list[int], block: list[int]) -> bool:
        """By larger type, or by a title's capitals. In running text those may be names, so the line must end early."""
        page, text = self._page, self._text_of(part)
        if page.letter_heights[part[0]] >= LARGER * page.letter_heights[block[-1]]:
            return True
        is_running_text = not text.isupper() and len(block) > MAX_HEADING_LINES and not _NUMBER.match(text)
        ends_early = len(page.texts[part[-1]]) < SHORT_LINE_SHARE * max(len(page.texts[node]) for node in block)
        return _is_title_case(text) and (ends_early or not is_running_text) and not _NAMES_OR_SENTENCES.search(text)

    def _heading_of(self, nodes: list[int]) -> Heading | None:
        page = self._page
        if any(page.kinds.item(node) & _VALUE_KINDS for node in nodes):
            return None
        if not _is_worded_as_heading(" ".join(page.texts[node] for node in nodes), is_one_line=len(nodes) == 1):
            return None
        first, text = nodes[0], self._text_of(nodes)
        size = page.letter_heights[first] / self._usual_height
        is_page_title = first < TOP_LINES and _is_title_case(text) and " " in text and first in page.block_of
        if size < LARGER and not (_NUMBER.match(text) or is_page_title or self._stands_alone(first)):
            return None
        return _weighed(text, size, first, is_table_title=first in self._table_titles)

    def _is_caption(self, node: int) -> bool:
        return bool(self._page.kinds.item(node) & bits(Kind.CAPTION)) and _starts_as_caption(self._page.texts[node])

    def _stands_alone(self, node: int) -> bool:
        """Whether no short line is beside it. A long one is the next column's text."""
        beside = (self._page.relations.nearest(node, side) for side in (Relation.LEFT, Relation.RIGHT))
        return all(other is None or len(self._page.texts[other].split()) >= MIN_PROSE_WORDS for other in beside)

    def _text_of(self, nodes: list[int]) -> str:
        """With its number, which may stand apart from it as in "Item 7.    Properties"."""
        text = " ".join(self._page.texts[node] for node in nodes)
        before = self._page.relations.nearest(nodes[0], Relation.LEFT)
        if before is not None:
            numbered = f"{self._page.texts[before]} {text}"
            if (number := _NUMBER.match(numbered)) and number[0] == self._page.texts[before]:
                text = numbered
        return text[:MAX_HEADING_CHARACTERS]


def runs_on(line: str, next_line: str) -> bool:
    """Whether the wording shows that the second line goes on with the first."""
    return next_line[:1].islower() or bool(_ENDS_MIDWAY.search(line))


def _weighed(text: str, size: float, node: int, *, is_table_title: bool) -> Heading | None:
    """None for one that is not prominent enough to count."""
    size, is_numbered, is_one_word = min(size, MAX_SIZE), bool(_NUMBER.match(text)), " " not in text
    bonuses = (
        NUMBER_BONUS * is_numbered,
        CAPITALS_BONUS * (text.isupper() and not is_one_word),
        TITLE_CASE_BONUS * _is_title_case(text),
        TABLE_BONUS * is_table_title,
        TOP_BONUS * (node < TOP_LINES),
        -SMALL_TYPE_PENALTY * (size < 1 / LARGER),
        -ONE_WORD_PENALTY * is_one_word,
    )
    prominence = round(size + sum(bonuses), 2)
    title = _END_OF_RUN_IN_TITLE.split(text)[0] if is_numbered else text
    return Heading(title, prominence, node) if prominence >= MIN_PROMINENCE else None


def _starts_as_caption(text: str) -> bool:
    return bool(_CAPTION_START.match(text)) and not _NOT_IN_A_HEADING.search(text)


def _is_worded_as_heading(text: str, *, is_one_line: bool) -> bool:
    """Words that are no sentence."""
    words = text.split()
    if not 0 < len(words) <= MAX_HEADING_WORDS or not text[0].isalnum() or text[0].islower():
        return False
    letters = sum(map(str.isalpha, text))
    if letters < max(MIN_LETTERS, MIN_LETTER_SHARE * sum(map(len, words))) or _NOT_IN_A_HEADING.search(text):
        return False
    is_one_line_title = is_one_line and len(words) > 1 and _is_title_case(text)
    return not (text.endswith((",", ";", "-")) or (text.endswith((".", ":")) and not is_one_line_title))


def _is_title_case(text: str) -> bool:
    long_words = [word for word in text.split() if len(word) >= LONG_WORD_LETTERS and word[0].isalpha()]
    return sum(word[0].isupper() for word in long_words) >= max(1, MIN_CAPITALISED_SHARE * len(long_words))
