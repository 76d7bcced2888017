"""Requests as callers write them in each dialect, and the files in them."""

import base64
import io
from typing import ClassVar

import numpy as np
from PIL import Image

from tests.support.pages import NOTE, PROSE, draw, saved
from tests.support.reader import as_url

QWEN, CLAUDE, GPT = "Qwen/Qwen2.5-VL-7B-Instruct", "claude-sonnet-4-5", "gpt-5.5"
ASKED = "What is the balance due?"
ASKS_FOR_BOX = "Give the bounding box of the balance due."
MARK = {"cache_control": {"type": "ephemeral"}}


def note(tag="", size=(900, 1100), **options):
    """A page with much empty space. Each tag gives other pixels."""
    return draw([*NOTE, (f"Reference {tag}", 60, 900)], size, **options)


def photograph(size=(640, 480)):
    """Smooth blobs of colour, with nothing like a letter in them."""
    blobs = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    return saved(Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC), "JPEG")


def opened(data):
    return Image.open(io.BytesIO(data))


PAGE, OTHER_PAGE, PHOTO = saved(note()), saved(note("B-2")), photograph()
# Its balance takes up little of it, so a lookup of that is focused.
STATEMENT_LINES = [*NOTE, *PROSE, *((text, x, y + 560) for text, x, y in PROSE)]
STATEMENT = saved(draw(STATEMENT_LINES, (1700, 2200)))


class Chat:
    name, model = "chat/completions", QWEN
    keeping_nothing: ClassVar = {}

    def text(self, text):
        return {"type": "text", "text": text}

    def image(self, data=PAGE, media_type="image/png", **more):
        return {"type": "image_url", "image_url": {"url": as_url(data, media_type), **more}}

    def pdf(self, data):
        return {"type": "file", "file": {"filename": "bill.pdf", "file_data": as_url(data, "application/pdf")}}

    def user(self, *parts):
        return {"role": "user", "content": [self.text(part) if isinstance(part, str) else part for part in parts]}

    def assistant(self, text="$742.10"):
        return {"role": "assistant", "content": text}

    def tool_call(self):
        call = {"id": "c1", "type": "function", "function": {"name": "fetch_invoice", "arguments": "{}"}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    def tool_result(self, *parts):
        return self.user(*parts) | {"role": "tool", "tool_call_id": "c1"}

    def tool(self, name):
        return {"tools": [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}]}

    def schema(self, *names):
        return {"response_format": {"type": "json_schema", "json_schema": {"name": "bill", "schema": _object(names)}}}

    def request(self, *turns, system=None, **more):
        instructions = [{"role": "system", "content": system}] if system else []
        return {"model": self.model, "messages": [*instructions, *turns], **more}

    def asking(self, question=ASKED, data=PAGE, **more):
        """One image and one question."""
        return self.request(self.user(self.image(data), question), **more)

    def looking_up(self, question=ASKED, data=STATEMENT, **more):
        """A request that may be focused."""
        return self.asking(question, data, **self.keeping_nothing | more)


class Responses(Chat):
    name, model = "responses", GPT
    keeping_nothing: ClassVar = {"store": False}

    def text(self, text):
        return {"type": "input_text", "text": text}

    def image(self, data=PAGE, media_type="image/png", **more):
        return {"type": "input_image", "image_url": as_url(data, media_type), **more}

    def pdf(self, data):
        return {"type": "input_file", **super().pdf(data)["file"]}

    def tool_call(self):
        return {"type": "function_call", "call_id": "c1", "name": "fetch_invoice", "arguments": "{}"}

    def tool_result(self, *parts):
        return {"type": "function_call_output", "call_id": "c1", "output": self.user(*parts)["content"]}

    def tool(self, name):
        return {"tools": [{"type": "function", "name": name, "parameters": {"type": "object"}}]}

    def schema(self, *names):
        return {"text": {"format": {"type": "json_schema", "name": "bill", "schema": _object(names)}}}

    def request(self, *turns, system=None, **more):
        return {"model": self.model, "input": list(turns), **({"instructions": system} if system else {}), **more}


class Messages(Chat):
    name, model = "messages", CLAUDE

    def image(self, data=PAGE, media_type="image/png"):
        source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
        return {"type": "image", "source": source}

    def pdf(self, data):
        return self.image(data, "application/pdf") | {"type": "document"}

    def tool_call(self):
        thinking = {"type": "thinking", "thinking": "I need the invoice.", "signature": "c2ln"}
        call = {"type": "tool_use", "id": "c1", "name": "fetch_invoice", "input": {}}
        return {"role": "assistant", "content": [thinking, call]}

    def tool_result(self, *parts):
        return self.user({"type": "tool_result", "tool_use_id": "c1", "content": self.user(*parts)["content"]})

    def tool(self, name):
        return {"tools": [{"name": name, "input_schema": {"type": "object"}}]}

    def schema(self, *names):
        return {"output_config": {"format": {"type": "json_schema", "schema": _object(names)}}}

    def request(self, *turns, system=None, **more):
        instructions = {"system": system} if system else {}
        return {"model": self.model, "max_tokens": 20, **instructions, "messages": list(turns), **more}


def _object(names):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}}


CHAT, RESPONSES, MESSAGES = EVERY_DIALECT = Chat(), Responses(), Messages()
