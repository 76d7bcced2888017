"""Each reader's rule for what an image costs."""

import math
import re
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, PositiveFloat, PositiveInt, TypeAdapter
from pydantic.dataclasses import dataclass

from qcuegraph.errors import BadSetting, InvalidRequest

DEFAULT = "qwen2.5-vl"


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Profile:
    """The reader shrinks an image to its limits, cuts it into square cells, and charges for each."""

    name: str
    cell_px: PositiveInt
    models: re.Pattern[str] | None = None  # sought in the model's name, in lower case
    cell_tokens: float = 1
    base_tokens: int = 0
    overview: bool = False  # an image of several cells costs one more
    rounding: Literal["up", "nearest"] = "up"
    min_cells: PositiveInt = 1
    max_cells: PositiveInt = 1 << 20
    whole_cells: bool = False  # past max_cells, it shrinks until one side is a whole number of cells
    max_long_px: PositiveInt = 1 << 20
    max_short_px: PositiveInt = 1 << 20
    enlarges: bool = False  # a smaller image is brought up to max_long_px
    stretches: bool = False  # an image is stretched to fill its cells
    min_side_px: PositiveInt = 56
    text_px: PositiveFloat = 24  # the height of a line's box from which it reads a view well
    page_text_px: PositiveFloat = 24  # and a full page

    def kept_scale(self, width: float, height: float) -> float:
        """How much the reader resizes an image by."""
        scale = min(self.max_long_px / max(width, height), self.max_short_px / min(width, height))
        scale = scale if self.enlarges else min(scale, 1)
        columns, rows = self.grid(width * scale, height * scale)
        if columns * rows <= self.max_cells:
            return scale
        ideal = math.sqrt(self.max_cells / (width * height))  # cells a pixel
        options = sorted(
            max(1, int(side * ideal) - less) / side * self.cell_px
            for side in (width, height)
            for less in range(1 if self.whole_cells else 2)
        )
        if self.whole_cells:
            return options[0]
        fitting = [scale for scale in options if math.prod(self.grid(width * scale, height * scale)) <= self.max_cells]
        return max(fitting, default=options[0])

    def grid(self, width: float, height: float) -> tuple[int, int]:
        whole = round if self.rounding == "nearest" else math.ceil
        return max(1, whole(width / self.cell_px - 1e-9)), max(1, whole(height / self.cell_px - 1e-9))

    def tokens(self, width: int, height: int) -> int:
        scale = self.kept_scale(width, height)
        columns, rows = self.grid(width * scale, height * scale)
        cells = max(columns * rows, self.min_cells)
        return math.ceil(self.base_tokens + self.cell_tokens * (cells + (self.overview and cells > 1)) - 1e-9)


class Profiles:
    def __init__(self, overrides: Path | None = None, chosen: str | None = None, model: str | None = None) -> None:
        """`chosen` and `model` are the configured reader's."""
        tables = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text("utf-8"))
        try:
            own = tomllib.loads(overrides.read_text("utf-8-sig")) if overrides else {}
            self.by_name = {
                name: TypeAdapter(Profile).validate_python({**tables.get(name, {}), **own.get(name, {}), "name": name})
                for name in own | tables
            }
        except (ValueError, TypeError) as error:
            raise BadSetting(f"QCUEGRAPH_READER_PROFILES_PATH: {' '.join(str(error).split())}") from None
        if chosen and chosen not in self.by_name:
            raise BadSetting(f"QCUEGRAPH_READER_PROFILE: expected one of {', '.join(self.by_name)}")
        self._chosen = chosen
        self.default = self.for_model(model or "") or self.by_name[DEFAULT]

    def named(self, name: str | None) -> Profile:
        if name is None:
            return self.default
        if name not in self.by_name:
            raise InvalidRequest(f"reader_profile: expected one of {', '.join(self.by_name)}")
        return self.by_name[name]

    def for_model(self, model: str) -> Profile | None:
        if self._chosen:
            return self.by_name[self._chosen]
        name = model[:200].lower()
        return next((each for each in self.by_name.values() if each.models and each.models.search(name)), None)
