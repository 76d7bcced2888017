"""A scripted reader that speaks the three dialects, and remembers what it was sent."""

import asyncio
import base64
import io
import json
import re
import threading
from dataclasses import dataclass

from aiohttp import web
from PIL import Image

from tests.support.servers import free_port


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def images(self):
        return [Image.open(io.BytesIO(data)) for data in files_in(self.body)]


def files_in(body):
    """The images and PDFs in a request of any dialect, in order."""
    found = re.findall(rb'(?:base64,|"data": ?")([A-Za-z0-9+/=]{40,})', body)
    return [base64.b64decode(each) for each in found]


def _message(text):
    usage = {"input_tokens": 70, "output_tokens": 5}
    return {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": text, "usage": usage}


def whole_reply(path, text):
    if path.endswith("/messages"):
        return _message([{"type": "text", "text": text}])
    if path.endswith("/responses"):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {
            "id": "r",
            "object": "response",
            "output": [{"type": "message", "role": "assistant", "content": content}],
            "usage": {"input_tokens": 70, "output_tokens": 5},
        }
    usage = {"prompt_tokens": 70, "completion_tokens": 5, "total_tokens": 75}
    return {"id": "c", "choices": [{"index": 0, "message": {"role": "assistant", "content": text}}], "usage": usage}


def events(path, text):
    if path.endswith("/messages"):
        yield {"type": "message_start", "message": _message([])}
        yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
        for letter in text:
            yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": letter}}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}}
        yield {"type": "message_stop"}
    elif path.endswith("/responses"):
        yield from ({"type": "response.output_text.delta", "delta": letter} for letter in text)
        yield {"type": "response.completed", "response": whole_reply(path, text)}
    else:
        yield from ({"choices": [{"index": 0, "delta": {"content": letter}}]} for letter in text)


class ScriptedReader:
    """`script` holds the next replies: a text, or an async handler. When it is empty, the reply is "$963.60"."""

    def __init__(self, tls=None):
        self.received, self.script = [], []
        self.port = port = free_port()
        self.url = f"http://127.0.0.1:{port}/base/v1"
        self.loop = asyncio.new_event_loop()
        app = web.Application(client_max_size=1 << 28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.1)
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._runner.setup())
        self._run(web.TCPSite(self._runner, "127.0.0.1", port, backlog=1024, ssl_context=tls).start())

    def close(self):
        self._run(self._runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def _handle(self, request):
        body = await request.read()
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.received.append(Received(request.method, request.raw_path, headers, body))
        step = self.script.pop(0) if self.script else "$963.60"
        if callable(step):
            return await step(request)
        if not re.search(rb'"stream": ?true', body[:200] + body[-200:]):
            return web.json_response(whole_reply(request.path, step))
        stream = await open_stream(request)
        for event in events(request.path, step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            await stream.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if request.path.endswith("/completions"):
            await stream.write(b"data: [DONE]\n\n")
        return stream


async def open_stream(request):
    stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await stream.prepare(request)
    return stream


def replying(status=200, body=b"", delay_s=0, **headers):
    async def handle(_):
        await asyncio.sleep(delay_s)
        return web.Response(
            status=status, body=body, headers={name.replace("_", "-"): value for name, value in headers.items()}
        )

    return handle


def answering_by_size(for_large, for_small, small_px=800):
    """A chat completion that depends on the image's height. It counts 1,000 tokens for a large one, or else 200."""

    async def handle(request):
        is_small = Image.open(io.BytesIO(files_in(await request.read())[0])).height < small_px
        reply = whole_reply(request.path, for_small if is_small else for_large)
        return web.json_response(
            reply | {"usage": {"prompt_tokens": 200 if is_small else 1000, "completion_tokens": 5}}
        )

    return handle


def as_url(data, media_type="image/png"):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def chat(data, question="What is the balance due?", model="Qwen/Qwen2.5-VL-7B-Instruct", **more):
    content = [{"type": "image_url", "image_url": {"url": as_url(data)}}, {"type": "text", "text": question}]
    return {"model": model, "messages": [{"role": "user", "content": content}], **more}
