"""HTTP to the reader: the calls of /answer and /extract, and the requests that the sidecar relays.

It uses aiohttp, though the Python client uses httpx2. That one's pool goes through every open connection for each
request, so its latency grows with the number of open streams.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import aiohttp
import orjson
from aiohttp.abc import AbstractStreamWriter
from yarl import URL

from qcuegraph.concurrency import Limiter
from qcuegraph.errors import (
    QCueGraphError,
    ReaderBusy,
    ReaderFailed,
    ReaderNotConfigured,
    ReaderTimeout,
    ReaderUnreachable,
)
from qcuegraph.metrics import Metrics
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.proxy import proxy_for
from qcuegraph.reader.replies import Reply, parse_reply
from qcuegraph.settings import Settings

WAITING_PER_CALL = 4  # calls that may wait for each one in flight
CONNECT_TIMEOUT_S = 10
KEEP_ALIVE_S = 4  # under the 5 s after which uvicorn, and so vLLM, closes an idle connection
RELAY_SILENCE_S = 900  # longer than the SDKs wait, so that the caller's own timeout decides
MAX_REPLY_BYTES = 4 << 20
SEND_PART_BYTES = 256 << 10
# There is no limit on tokens: servers differ on its name, and a model that reasons first would spend it all on that.
DEFAULT_OPTIONS: dict[str, Any] = {"temperature": 0}

_BAD_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
_MAY_REFUSE_A_FORMAT = (*_BAD_REQUEST, HTTPStatus.INTERNAL_SERVER_ERROR, HTTPStatus.NOT_IMPLEMENTED)
_OVERLOADED = 529  # Anthropic's
_REMEDIES = {
    400: "Check QCUEGRAPH_READER_MODEL and QCUEGRAPH_READER_OPTIONS.",
    401: "Check QCUEGRAPH_READER_API_KEY.",
    403: "Check QCUEGRAPH_READER_API_KEY.",
    404: "Check QCUEGRAPH_READER_URL and QCUEGRAPH_READER_MODEL.",
}


class _TemperatureRefused(Exception):
    """The model takes no temperature but its own, as reasoning models do."""


class _FormatRefused(Exception):
    """The reader may have no structured output, or none for this schema."""


class _Body(aiohttp.Payload):
    """Sent a part at a time, without a copy. Given as plain bytes, a large body would hold up the event loop."""

    _autoclose = True  # there is nothing to close

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._size = len(data)

    async def write(self, writer: AbstractStreamWriter) -> None:
        data = memoryview(self._value)
        for start in range(0, len(data), SEND_PART_BYTES):
            await writer.write(data[start : start + SEND_PART_BYTES])

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return str(self._value, encoding, errors)


class Reader:
    """The client of the configured reader."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._options = DEFAULT_OPTIONS if settings.reader_options is None else settings.reader_options
        self._model = settings.reader_model
        self._limiter = Limiter(
            settings.reader_max_calls,
            settings.reader_max_calls * WAITING_PER_CALL,
            "Too many answers are waiting for the reader. Try again, or raise QCUEGRAPH_READER_MAX_CALLS.",
        )
        # No cookies and no added headers: one caller's must never reach another's request.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_S),
            proxy=proxy_for(URL(settings.reader_url or "")),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
        )

    def require_url(self) -> str:
        """The reader's base URL. Raises ReaderNotConfigured where there is none."""
        if not self._settings.reader_url:
            raise ReaderNotConfigured(
                "No reader is set. Set QCUEGRAPH_READER_URL to its base URL, such as http://reader:8000/v1."
            )
        return self._settings.reader_url.rstrip("/")

    async def model(self) -> str:
        """The configured model's name, or else that of the only model that the reader lists."""
        if not self._model:
            async with self._limiter:
                self._model = self._model or await self._only_model()
        return self._model

    async def ask(self, prompt: Prompt) -> Reply:
        """One chat completion. A reader that refuses the prompt's `response_format` is asked without it."""
        images = [{"type": "image_url", "image_url": {"url": view.as_data_url()}} for view in prompt.views]
        instruction = prompt.instruction_or(self._settings.reader_instruction)
        text = {"type": "text", "text": f"{prompt.text}\n{instruction}".strip()}
        request = {"model": await self.model(), "messages": [{"role": "user", "content": [*images, text]}]}
        async with self._limiter:
            with self._counted():
                reply = parse_reply(await self._complete_in_format(request, prompt.response_format))
        if reply.fault:
            self._metrics.reader_errors.labels(f"reader_{reply.fault}").inc()
        return replace(reply, prompt_text=text["text"])

    @asynccontextmanager
    async def relay(
        self, method: str, target: str, headers: list[tuple[str, str]], body: bytes
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """`target` is an encoded path and query under the base URL. None of the service's own credentials are added."""
        base_url = str(URL(self.require_url()).with_user(None)).rstrip("/")
        with self._counted(), _as_reader_errors(RELAY_SILENCE_S):
            async with self._session.request(
                method,
                URL(f"{base_url}/{target}", encoded=True),
                headers=headers,
                data=_Body(body) if body else None,
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT_S, sock_read=RELAY_SILENCE_S),
                allow_redirects=False,
                auto_decompress=False,
            ) as response:
                if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:  # as from a gateway whose model is dead
                    fault = ReaderBusy if response.status == _OVERLOADED else ReaderFailed
                    self._metrics.reader_errors.labels(fault.code).inc()
                yield response

    async def close(self) -> None:
        await self._session.close()

    @contextmanager
    def _counted(self) -> Iterator[None]:
        self._metrics.reader_calls.inc()
        try:
            yield
        except QCueGraphError as error:
            self._metrics.reader_errors.labels(error.code).inc()
            raise

    async def _complete_in_format(self, request: dict[str, Any], response_format: dict[str, Any] | None) -> bytes:
        """A refusal is not remembered, since it may be of this one schema."""
        if response_format:
            with suppress(_FormatRefused):
                return await self._complete(request | {"response_format": response_format})
        return await self._complete(request)

    async def _complete(self, request: dict[str, Any]) -> bytes:
        """A model that refuses the default temperature is asked without it from then on."""
        try:
            return await self._call("POST", "chat/completions", request | self._options)
        except _TemperatureRefused:
            self._options = {}
            return await self._call("POST", "chat/completions", request)

    async def _only_model(self) -> str:
        try:
            (model,) = orjson.loads(await self._call("GET", "models"))["data"]
            return str(model["id"])
        except (ValueError, LookupError, TypeError, ReaderFailed):
            raise ReaderNotConfigured(
                "The reader does not list exactly one model. Set QCUEGRAPH_READER_MODEL."
            ) from None

    async def _call(self, method: str, path: str, request: dict[str, Any] | None = None) -> bytes:
        headers = {"Content-Type": "application/json"}
        if key := self._settings.reader_api_key:
            headers["Authorization"] = f"Bearer {key.get_secret_value()}"
        body = b""
        with _as_reader_errors(self._settings.reader_timeout_s):
            async with self._session.request(
                method,
                f"{self.require_url()}/{path}",
                data=_Body(orjson.dumps(request)) if request else None,
                headers=headers,
                timeout=aiohttp.ClientTimeout(total=self._settings.reader_timeout_s),
                allow_redirects=False,
            ) as response:
                while len(body) < MAX_REPLY_BYTES and (chunk := await response.content.readany()):
                    body += chunk
        if response.status in (HTTPStatus.TOO_MANY_REQUESTS, _OVERLOADED):
            raise ReaderBusy("The reader is at its limit. Try again shortly.", response.headers.get("Retry-After"))
        has_default_temperature = self._settings.reader_options is None and "temperature" in (request or {})
        if response.status in _BAD_REQUEST and has_default_temperature and b"temperature" in body.lower():
            raise _TemperatureRefused
        if response.status in _MAY_REFUSE_A_FORMAT and "response_format" in (request or {}).keys() - self._options:
            raise _FormatRefused
        if response.status != HTTPStatus.OK:
            # Its own message is not passed on, since some readers repeat the key in it.
            remedy = _REMEDIES.get(response.status, "See its logs.")
            raise ReaderFailed(f"The reader answered with status {response.status}. {remedy}")
        return body


@contextmanager
def _as_reader_errors(timeout_s: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ReaderTimeout(f"The reader did not answer within {timeout_s:g} s.") from None
    except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
        raise ReaderUnreachable("The proxy did not connect to the reader. Check HTTPS_PROXY and NO_PROXY.") from None
    except aiohttp.ClientError as error:
        raise ReaderUnreachable(
            f"The reader refused or dropped the connection ({type(error).__name__}). Check QCUEGRAPH_READER_URL."
        ) from None
