"""A request to the reader, in the same terms whichever dialect it came in."""

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
TurnRole = Literal[
    "system",  # instructions, which some dialects call the developer's
    "user",
    "other",  # the assistant, a tool, or an item that has no role
]


@dataclass
class Attachment:
    """A part of a turn that is not text."""

    kind: Literal["image", "other"]  # a PDF, audio and a tool's result are others
    part: Json  # as it stands in the request's body, where its dialect edits it in place
    base64: str | None = None  # None unless it is an image whose bytes are in the request
    detail: str | None = None  # OpenAI's choice of resolution


@dataclass
class Turn:
    """One message."""

    role: TurnRole
    texts: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    is_cache_marked: bool = False  # it, or a part of it, ends a prefix that the reader is to cache


@dataclass
class Conversation:
    """The turns of a request, with what else it asks of the reader."""

    model: str
    turns: list[Turn]
    output_schema: object = None  # what the reply must conform to, as the caller wrote it. None for free text
    has_tools: bool = False
    uses_cache: bool = False  # the request as a whole asks for prompt caching
    is_stored: bool = False  # the reader keeps it for later turns, or adds earlier ones that it has kept
    has_image_options: bool = False  # the caller tells the reader's server how to size images

    def texts_of(self, role: TurnRole) -> list[str]:
        return [text for turn in self.turns if turn.role == role for text in turn.texts]

    @property
    def attachments(self) -> list[Attachment]:
        return [attachment for turn in self.turns for attachment in turn.attachments]

    @property
    def user_images(self) -> list[Attachment]:
        """The images of the user's own turns, in order."""
        from_user = (attachment for turn in self.turns if turn.role == "user" for attachment in turn.attachments)
        return [attachment for attachment in from_user if attachment.kind == "image"]
