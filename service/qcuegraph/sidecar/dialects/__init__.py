"""The readers' wire formats, a module each. A dialect parses and writes. It decides nothing."""

from typing import Protocol

from qcuegraph.sidecar.conversation import Attachment, Conversation, Json
from qcuegraph.sidecar.dialects import chat_completions, messages, responses
from qcuegraph.sidecar.replies import RelayedReply
from qcuegraph.views.draw import View


class Dialect(Protocol):
    """What each dialect's module has."""

    def parse(self, body: Json) -> Conversation:
        """For a body of another shape, raises one of `parsing.SHAPE_ERRORS`."""

    def parse_reply(self, events: list[Json]) -> RelayedReply:
        """Raises UnfinishedReply, or one of `parsing.SHAPE_ERRORS`."""

    def image_part(self, view: View, like: Attachment | None = None) -> Json:
        """A part that shows a view. It has the other fields of the image that it is `like`, known or not."""

    def text_part(self, text: str) -> Json:
        """A part that says this."""

    def error_body(self, status: int, code: str, message: str) -> Json:
        """An error of the service's own, in the shape that the dialect's SDK expects."""


DIALECTS: dict[str, Dialect] = {"chat/completions": chat_completions, "responses": responses, "messages": messages}
"""By path under /v1/."""
