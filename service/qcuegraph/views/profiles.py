"""Each reader's rule for what an image costs."""

import math
import re
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, PositiveFloat, PositiveInt, TypeAdapter
from pydantic.dataclasses import dataclass

from qcuegraph.errors import BadSetting, InvalidRequest

DEFAULT_PROFILE = "qwen2.5-vl"
MAX_MODEL_NAME_CHARACTERS = 200  # that are searched. The name is a caller's
_NO_LIMIT = 1 << 20
_ROUNDING_SLACK = 1e-9  # so that 3.0000000001 cells are not charged as 4


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Profile:
    """A reader's token rule: it shrinks an image to its limits, cuts it into square cells, and charges for each."""

    name: str
    cell_px: PositiveInt
    models: re.Pattern[str] | None = None  # sought in the model's name, in lower case
    cell_tokens: float = 1
    base_tokens: int = 0
    overview: bool = False  # an image of several cells costs one more
    rounding: Literal["up", "nearest"] = "up"
    min_cells: PositiveInt = 1
    max_cells: PositiveInt = _NO_LIMIT
    whole_cells: bool = False  # past max_cells, it shrinks until one side is a whole number of cells
    max_long_px: PositiveInt = _NO_LIMIT
    max_short_px: PositiveInt = _NO_LIMIT
    enlarges: bool = False  # a smaller image is brought up to max_long_px
    stretches: bool = False  # an image is stretched to fill its cells
    min_side_px: PositiveInt = 56
    text_px: PositiveFloat = 24  # the height of a line's box from which it reads a view well
    page_text_px: PositiveFloat = 24  # and a full page
    font_px: PositiveFloat = 16  # the smallest font size, as the reader sees it, that it reads exactly on a whole page
    pdf_parts: Literal["keep", "text_and_picture", "unsupported"] = "keep"  # what it makes of a PDF in a request
    max_images: PositiveInt = 100  # in one request
    max_request_mb: PositiveFloat = _NO_LIMIT
    crowded_images: PositiveInt = _NO_LIMIT  # in a request with more images than this,
    crowded_long_px: PositiveInt = _NO_LIMIT  # no image may have a longer side than this

    @property
    def is_flat_rate(self) -> bool:
        """Whether every image costs the same, so that a view saves nothing."""
        return self.cell_tokens == 0

    def with_detail(self, detail: str | None) -> "Profile":
        """The rule under OpenAI's `detail`."""
        return self

    def tokens(self, width: int, height: int) -> int:
        """What an image of this size costs."""
        factor = self.resize_factor(width, height)
        columns, rows = self.grid(width * factor, height * factor)
        cells = max(columns * rows, self.min_cells)
        if self.overview and cells > 1:
            cells += 1
        return math.ceil(self.base_tokens + self.cell_tokens * cells - _ROUNDING_SLACK)

    def resize_factor(self, width: float, height: float) -> float:
        """What the reader multiplies an image's sides by."""
        factor = min(self.max_long_px / max(width, height), self.max_short_px / min(width, height))
        if not self.enlarges:
            factor = min(factor, 1)
        return factor if self._fits(width * factor, height * factor) else self._factor_for_max_cells(width, height)

    def grid(self, width: float, height: float) -> tuple[int, int]:
        """The columns and rows of cells in an image that the reader has resized."""
        whole = round if self.rounding == "nearest" else math.ceil
        columns, rows = whole(width / self.cell_px - _ROUNDING_SLACK), whole(height / self.cell_px - _ROUNDING_SLACK)
        return max(1, columns), max(1, rows)

    def _fits(self, width: float, height: float) -> bool:
        columns, rows = self.grid(width, height)
        return columns * rows <= self.max_cells

    def _factor_for_max_cells(self, width: float, height: float) -> float:
        """Tries the factors that make one side a whole number of cells, at or just under its ideal length."""
        ideal_cells_per_px = math.sqrt(self.max_cells / (width * height))
        factors = [
            max(1, int(side * ideal_cells_per_px) - fewer_cells) / side * self.cell_px
            for side in (width, height)
            for fewer_cells in ([0] if self.whole_cells else [0, 1])
        ]
        if self.whole_cells:
            return min(factors)
        return max((factor for factor in factors if self._fits(width * factor, height * factor)), default=min(factors))


class Profiles:
    """The shipped profiles, with a user's own laid over them."""

    def __init__(self, own_path: Path | None = None, chosen: str | None = None, model: str | None = None) -> None:
        """`chosen` names the profile to use for every model, and `model` is the configured reader's name."""
        shipped = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text("utf-8"))
        try:
            own = tomllib.loads(own_path.read_text("utf-8-sig")) if own_path else {}
            self.by_name = {
                name: TypeAdapter(Profile).validate_python({**shipped.get(name, {}), **own.get(name, {}), "name": name})
                for name in own | shipped
            }
        except (ValueError, TypeError) as error:
            raise BadSetting(f"QCUEGRAPH_READER_PROFILES_PATH: {' '.join(str(error).split())}") from None
        if chosen and chosen not in self.by_name:
            raise BadSetting(f"QCUEGRAPH_READER_PROFILE: expected one of {', '.join(self.by_name)}")
        self._chosen = chosen
        self.default = self.for_model(model or "") or self.by_name[DEFAULT_PROFILE]

    def named(self, name: str | None) -> Profile:
        """The profile that a request names, or else the configured reader's."""
        if name is None:
            return self.default
        if name not in self.by_name:
            raise InvalidRequest(f"reader_profile: expected one of {', '.join(self.by_name)}")
        return self.by_name[name]

    def for_model(self, model: str) -> Profile | None:
        """None for a model that no profile knows. Its costs are not guessed at."""
        if self._chosen:
            return self.by_name[self._chosen]
        name = model[:MAX_MODEL_NAME_CHARACTERS].lower()
        matching = (profile for profile in self.by_name.values() if profile.models and profile.models.search(name))
        return next(matching, None)
