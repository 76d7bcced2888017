"""Sends a question through the sidecar's own policy, to see what a reader behind it would get."""

from typing import NamedTuple

import orjson
import pybase64

from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.service import Service
from qcuegraph.settings import DEFAULT_TENANT
from qcuegraph.sidecar.dialects import messages
from qcuegraph.sidecar.rewriter import Incoming
from qcuegraph.views.draw import View, as_png

_MEDIA_TYPES = {b"\x89PN": "image/png", b"\xff\xd8\xff": "image/jpeg"}  # by a file's first bytes


class Sent(NamedTuple):
    """The image that goes out."""

    view: View
    tokens: int
    is_focused: bool


async def through_sidecar(service: Service, observation: PlannedObservation, question: str) -> Sent:
    """A page of a PDF or a TIFF is sent in as a PNG.

    The request is one that may be focused, and it waits for its page to be read.
    """
    document = observation.document
    data = (await service.documents.source_of(document)).data
    if media_type := _MEDIA_TYPES.get(data[:3]):
        page = View(data, media_type)
        service.focuser.remember(DEFAULT_TENANT, document.key.document, document.graph)
    else:
        page = as_png(await service.renderer.pixels(document, observation.page_number))
    request = {
        "model": service.settings.reader_model or observation.profile.name,
        "thinking": {"type": "disabled"},
        "messages": [{"role": "user", "content": [messages.image_part(page), messages.text_part(question)]}],
    }
    incoming = Incoming(DEFAULT_TENANT, messages, orjson.dumps(request), "rewrite", None, waits_for_ocr=True)
    outcome = await service.rewriter.rewrite(incoming)
    (sent,) = messages.parse(orjson.loads(outcome.body)).attachments
    view = View(pybase64.b64decode(sent.base64 or b""), sent.part["source"]["media_type"])
    return Sent(view, outcome.tokens.after if outcome.tokens else observation.page_tokens, outcome.reason == "focus")
