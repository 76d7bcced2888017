"""One value of the data that a reader has filled in, and a place where a page prints it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from qcuegraph.graph.boxes import Box
from qcuegraph.graph.page import Page
from qcuegraph.json_pointer import pointer_to
from qcuegraph.values.wording import Span

Path = tuple[str | int, ...]  # from the top of the data: an object's key, or a place in a list
Content = str | int | float | bool | None

MAX_ITEM_REACH = 4  # text heights from an item's row to its further lines, as on a receipt

_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Value:
    path: Path
    content: Content = None
    description: str = ""  # the schema's
    is_choice: bool = False  # the schema lists all that it may be

    @property
    def pointer(self) -> str:
        return pointer_to(self.path)

    @property
    def keys(self) -> tuple[str, ...]:
        """The path without its places in lists. The cells of one column share it."""
        return tuple(step for step in self.path if isinstance(step, str))

    @property
    def name(self) -> str:
        """In words: `/vendor/taxId` is "vendor tax id"."""
        return " ".join(_BETWEEN_WORDS.sub(" ", " ".join(self.keys[-2:])).lower().split()) or "value"

    @property
    def number(self) -> Decimal | None:
        """None for a text, a truth value or a null."""
        is_number = isinstance(self.content, int | float) and not isinstance(self.content, bool)
        number = Decimal(str(self.content)) if is_number else None
        return number if number is not None and number.is_finite() else None

    @property
    def item(self) -> Path | None:
        """The path of the innermost list's item that it is part of, if any."""
        last = max((place for place, step in enumerate(self.path) if isinstance(step, int)), default=None)
        return None if last is None else self.path[: last + 1]


class Place(NamedTuple):
    page_number: int
    page: Page
    spans: tuple[Span, ...]

    @property
    def nodes(self) -> list[int]:
        return list(dict.fromkeys(span.node for span in self.spans))

    @property
    def first_line(self) -> Box:
        """On the upright page."""
        return self.page.upright_box_of[self.spans[0].node]

    def nearest_of(self, nodes: Sequence[int]) -> list[int]:
        """The one of some lines that is nearest up or down the page, if any is within an item's reach."""
        distances = {node: abs(self.page.top_of(node) - self.first_line[1]) for node in nodes}
        near = [node for node in distances if distances[node] <= MAX_ITEM_REACH * self.page.text_height]
        return sorted(near, key=distances.__getitem__)[:1]
