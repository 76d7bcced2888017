"""HTTP to the reader: /answer's own calls, and the requests that the sidecar relays."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
from pydantic import BaseModel, Field, ValidationError
from yarl import URL

from qcuegraph.errors import Busy, ReaderBusy, ReaderFailed, ReaderNotConfigured, ReaderTimeout, ReaderUnreachable
from qcuegraph.reader.dialects import data_url
from qcuegraph.settings import Settings
from qcuegraph.views.draw import View

WAITING_PER_CALL = 4  # calls that may wait for each one in flight
CONNECT_S = 10
RELAY_SILENCE_S = 900  # longer than the SDKs wait, so that the caller's own timeout decides
MAX_REPLY_BYTES = 4 << 20


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int
    completion_tokens: int


class _Message(BaseModel):
    content: str


class _Choice(BaseModel):
    message: _Message


class _Usage(BaseModel):
    prompt_tokens: int | None = 0
    completion_tokens: int | None = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = settings.reader_model
        self._turns = asyncio.Semaphore(settings.reader_max_calls)
        self._calls = 0
        # No cookies and no added headers: one caller's must never reach another's request.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
        )

    def require(self) -> str:
        """The base URL."""
        if not self._settings.reader_url:
            raise ReaderNotConfigured(
                "No reader is set. Set QCUEGRAPH_READER_URL to its base URL, such as http://reader:8000/v1."
            )
        return self._settings.reader_url.rstrip("/")

    async def ask(self, views: Sequence[View], question: str) -> Reply:
        content: list[dict[str, Any]] = [{"type": "image_url", "image_url": {"url": data_url(view)}} for view in views]
        content.append({"type": "text", "text": f"{question}\n{self._settings.reader_instruction}".strip()})
        if self._calls >= self._settings.reader_max_calls * (1 + WAITING_PER_CALL):
            raise Busy("Too many answers are waiting for the reader. Try again, or raise QCUEGRAPH_READER_MAX_CALLS.")
        self._calls += 1
        try:
            async with self._turns:
                self._model = self._model or await self._only_model()
                request = {"model": self._model, "messages": [{"role": "user", "content": content}]}
                body = await self._call("POST", "chat/completions", request | self._settings.reader_options)
        finally:
            self._calls -= 1
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            raise ReaderFailed(
                "The reader's reply is not a chat completion in JSON with a choice of text. Check QCUEGRAPH_READER_URL."
            ) from None
        usage = completion.usage or _Usage()
        return Reply(
            completion.choices[0].message.content.strip(), usage.prompt_tokens or 0, usage.completion_tokens or 0
        )

    @asynccontextmanager
    async def relay(
        self, method: str, target: str, headers: list[tuple[str, str]], body: bytes
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """`target` is an encoded path and query under the base URL. None of the service's own credentials are added."""
        url = URL(f"{URL(self.require()).with_user(None)}".rstrip("/") + f"/{target}", encoded=True)
        timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_S, sock_read=RELAY_SILENCE_S)
        with _translating(RELAY_SILENCE_S):
            async with self._session.request(
                method,
                url,
                headers=headers,
                data=body or None,
                timeout=timeout,
                allow_redirects=False,
                auto_decompress=False,
            ) as response:
                yield response

    async def close(self) -> None:
        await self._session.close()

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
        timeout = aiohttp.ClientTimeout(total=self._settings.reader_timeout_s)
        data, body = request and orjson.dumps(request), b""
        with _translating(self._settings.reader_timeout_s):
            async with self._session.request(
                method,
                f"{self.require()}/{path}",
                data=data or None,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
            ) as response:
                while len(body) < MAX_REPLY_BYTES and (chunk := await response.content.readany()):
                    body += chunk
        if response.status in (429, 529):
            raise ReaderBusy("The reader is at its limit. Try again shortly.", response.headers.get("Retry-After"))
        if response.status != 200:
            # Its own message is not passed on, since some readers repeat the key in it.
            setting = {
                401: "API_KEY",
                403: "API_KEY",
                404: "URL and QCUEGRAPH_READER_MODEL",
                400: "MODEL and QCUEGRAPH_READER_OPTIONS",
            }
            remedy = (
                f"Check QCUEGRAPH_READER_{setting[response.status]}." if response.status in setting else "See its logs."
            )
            raise ReaderFailed(f"The reader answered with status {response.status}. {remedy}")
        return body


@contextmanager
def _translating(timeout_s: float) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ReaderTimeout(f"The reader did not answer within {timeout_s:g} s.") from None
    except aiohttp.ClientError as error:
        raise ReaderUnreachable(
            f"The reader refused or dropped the connection ({type(error).__name__}). Check QCUEGRAPH_READER_URL."
        ) from None
