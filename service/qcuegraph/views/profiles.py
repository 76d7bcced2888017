"""What is known of each reader, and which reader a model's name stands for."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, NonNegativeFloat, PositiveFloat, PositiveInt, TypeAdapter
from pydantic.dataclasses import dataclass

from qcuegraph.errors import BadSetting, InvalidRequest
from qcuegraph.views.token_rules import NO_LIMIT, TokenRule

DEFAULT_PROFILE = "qwen2.5-vl"
BYTES_PER_MB = 10**6  # the smaller of the two things that a vendor may mean by it
MAX_MODEL_NAME_CHARACTERS = 200  # that are searched. The name is a caller's


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Detail:
    """The fields of a token rule that one value of OpenAI's `detail` changes."""

    cell_tokens: NonNegativeFloat | None = None
    max_cells: PositiveInt | None = None
    max_long_px: PositiveInt | None = None


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Profile(TokenRule):
    """A reader: its token rule, the size of text that it needs, and what it accepts in a request."""

    name: str
    models: re.Pattern[str] | None = None  # sought in the model's name, in lower case

    # The rule itself is that of `detail: auto`.
    low_detail: Detail | None = None
    high_detail: Detail | None = None
    original_detail: Detail | None = None

    min_side_px: PositiveInt = 56
    text_px: PositiveFloat = 21  # the height of a line's box from which it reads a view well
    page_text_px: PositiveFloat = 24  # and a full page
    font_px: PositiveFloat = 16  # the smallest font size, as the reader sees it, that it reads exactly on a whole page

    pdf_parts: Literal["keep", "text_and_picture", "unsupported"] = "keep"  # what it makes of a PDF in a request
    max_images: PositiveInt = 100  # in one request
    max_call_tokens: PositiveInt = 24_000  # of the images in one call of /answer or /extract. It suits a context of 32k
    asks_for_more: bool = True  # it can follow the offer to be shown a page, a phrase or a region
    max_request_mb: PositiveFloat = NO_LIMIT
    crowded_images: PositiveInt = NO_LIMIT  # in a request with more images than this,
    crowded_long_px: PositiveInt = NO_LIMIT  # no image may have a longer side than this

    @property
    def smallest_view_tokens(self) -> int:
        """What a view costs however little it shows, since a small one is padded."""
        return self.tokens(self.min_side_px, self.min_side_px)

    def takes_images(self, long_sides: Sequence[int]) -> bool:
        """Whether one request may have images with these longer sides."""
        is_crowded = len(long_sides) > self.crowded_images and max(long_sides) > self.crowded_long_px
        return not is_crowded and len(long_sides) <= self.max_images

    def takes_bytes(self, request_bytes: int) -> bool:
        return request_bytes <= self.max_request_mb * BYTES_PER_MB

    def with_detail(self, detail: str | None) -> "Profile":
        """The profile for an image that is sent with this `detail`. A value that is not known counts as `auto`."""
        match detail:
            case "low" if self.low_detail:
                return _changed_by(self.low_detail, self)
            case "high" if self.high_detail:
                return _changed_by(self.high_detail, self)
            case "original" if self.original_detail:
                return _changed_by(self.original_detail, self)
        return self


@lru_cache(maxsize=256)
def _changed_by(detail: Detail, profile: Profile) -> Profile:
    return replace(profile, **{field: value for field, value in asdict(detail).items() if value is not None})


class Profiles:
    """The shipped profiles, with a user's own laid over them."""

    def __init__(self, own_path: Path | None = None, chosen: str | None = None, model: str | None = None) -> None:
        """`chosen` names the profile to use for every model, and `model` is the configured reader's name."""
        shipped = tomllib.loads(Path(__file__).with_name("profiles.toml").read_text("utf-8"))
        validate = TypeAdapter(Profile).validate_python
        try:
            own = tomllib.loads(own_path.read_text("utf-8-sig")) if own_path else {}
            # A user's own patterns are tried first. The shipped ones keep their order, from the narrow to the broad.
            names = [*(name for name in own if "models" in own[name]), *shipped, *own]
            self.by_name = {
                name: validate({**shipped.get(name, {}), **own.get(name, {}), "name": name})
                for name in dict.fromkeys(names)
            }
        except (ValueError, TypeError) as error:
            raise BadSetting(f"QCUEGRAPH_READER_PROFILES_PATH: {' '.join(str(error).split())}") from None
        if chosen and chosen not in self.by_name:
            raise BadSetting(f"QCUEGRAPH_READER_PROFILE: expected one of {', '.join(self.by_name)}")
        self._chosen = chosen
        self.default = self.for_model_or_default(model or "")

    def named(self, name: str | None) -> Profile:
        """The profile that a request names, or else the configured reader's."""
        if name is None:
            return self.default
        if name not in self.by_name:
            raise InvalidRequest(f"reader_profile: expected one of {', '.join(self.by_name)}")
        return self.by_name[name]

    def for_model_or_default(self, model: str) -> Profile:
        return self.for_model(model) or self.by_name[DEFAULT_PROFILE]

    def for_model(self, model: str) -> Profile | None:
        """None for a model that no profile knows. Its costs are not guessed at."""
        if self._chosen:
            return self.by_name[self._chosen]
        name = model[:MAX_MODEL_NAME_CHARACTERS].lower()
        matching = (profile for profile in self.by_name.values() if profile.models and profile.models.search(name))
        return next(matching, None)
