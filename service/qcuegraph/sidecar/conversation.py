"""A request to the reader, in the same terms whichever dialect it came in."""

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
TurnRole = Literal[
    "system",  # instructions, which some dialects call the developer's
    "user",
    "assistant",  # with its calls to tools, and its reasoning
    "tool",  # what a tool returned
]


@dataclass(eq=False)
class Attachment:
    """An image or a PDF."""

    kind: Literal["image", "pdf"]
    part: Json  # as it stands in the request's body
    base64: bytes | None = None  # None unless its bytes are in the request
    detail: str | None = None  # OpenAI's choice of resolution
    title: str = ""  # what the caller says of a PDF: its file's name, or its title and context
    wants_citations: bool = False  # the reader is to cite the PDF's own text
    is_sized_by_caller: bool = False  # the part tells the reader's server how to size it
    is_screenshot: bool = False  # the dialect has a part of its own for what a computer's screen shows
    siblings: list[Json] = field(default_factory=list, repr=False)  # the list in the body that holds `part`

    def replace_with(self, parts: list[Json]) -> None:
        """Edits the body that was parsed."""
        place = next(place for place, sibling in enumerate(self.siblings) if sibling is self.part)
        self.siblings[place : place + 1] = parts


@dataclass(eq=False)
class Turn:
    """One message. Its texts are its author's own words, and so do not include a tool's result inside it."""

    role: TurnRole
    message: Json = field(default_factory=dict, repr=False)  # as it stands in the request's body
    texts: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    has_other_parts: bool = False  # besides those: a tool's result, thinking, audio, or a part that is not understood


@dataclass
class Conversation:
    """The turns of a request, with what else it asks of the reader."""

    model: str
    turns: list[Turn]
    definitions: list[object] = field(default_factory=list)  # its tools and its output schema, as the caller wrote them
    has_image_options: bool = False  # the caller tells the reader's server how to size images
    makes_images: bool = False  # the reply may be an edited copy of an image
    uses_cache: bool = False  # the request, a turn or a part has a mark or a key for a cache
    thinks: bool | None = None  # whether the model is to reason first. None where that is left to the model
    is_stored: bool = False  # the reader's server is to keep this request, or holds earlier turns of it
    has_stored_turns: bool = False  # the reader's server puts earlier turns before these, unseen by the sidecar
    has_vendor_tools: bool = False  # that the reader's server runs itself, such as a search of the web
    has_signed_thinking: bool = False  # an earlier turn's, which holds only with the bytes that came before it
    other_fields: frozenset[str] = frozenset()  # at its top level, whose effect is not known
    other_types: frozenset[str] = frozenset()  # of its messages and their parts, likewise. Some bring in tools

    @property
    def attachments(self) -> list[Attachment]:
        return [attachment for turn in self.turns for attachment in turn.attachments]

    @property
    def rounds(self) -> list[list[Turn]]:
        """The turns that each request of the conversation added. A new round starts when the assistant speaks."""
        rounds: list[list[Turn]] = [[]]
        for turn in self.turns:
            if turn.role == "assistant":
                rounds.append([])
            rounds[-1].append(turn)
        return rounds
