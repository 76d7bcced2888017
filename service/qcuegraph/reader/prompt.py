"""What one call to the reader holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qcuegraph.views.draw import View


@dataclass(frozen=True)
class Prompt:
    """The views, then the text and the instruction."""

    views: Sequence[View]
    text: str
    instruction: str | None = None  # by default, the configured one
    response_format: dict[str, Any] | None = None  # for a reader that has structured output

    def instruction_or(self, configured: str) -> str:
        return configured if self.instruction is None else self.instruction
