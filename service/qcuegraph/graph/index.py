"""Which words stand on which pages of a long document."""

from typing import Any


def build_index(pages: Any) -> Any:
    return {}, {}


class PageIndex:
    def __init__(self, facts: Any, arrays: Any) -> None: ...
