"""Sends requests paraphrased from real applications through their own SDKs, and says what the sidecar saves.

It needs the `bench` extra. Tokens are the sidecar's own estimates, from its metrics.
"""

import base64
import json
import os
from typing import NamedTuple

import pypdfium2
from pydantic import BaseModel

from tests.support.pages import saved
from tests.support.reader import ScriptedReader, as_url
from tests.support.servers import Server

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or it would fetch its price list

TODAYS_MODELS = {"gpt-4o": "gpt-5.5", "gpt-4.1": "gpt-5.5", "gpt-4o-mini": "gpt-5-mini"}
TOOL = {"type": "function", "function": {"name": "pay_invoice", "parameters": {"type": "object", "properties": {}}}}


class Total(BaseModel):
    total: float | None = None


class Receipt(Total):
    items: list[str] = []


class Invoice(Receipt):
    supplier: str | None = None
    invoice_number: str | None = None


SCHEMAS = {schema.__name__: schema for schema in (Total, Receipt, Invoice)}


def read_file(data, named):
    """Its bytes and its media type."""
    path = data / named["file"]
    if "page" in named:
        page = pypdfium2.PdfDocument(path)[named["page"] - 1]
        return saved(page.render(named["dpi"] / 72).to_pil()), "image/png"
    return path.read_bytes(), {".pdf": "application/pdf", ".jpg": "image/jpeg", ".png": "image/png"}[path.suffix]


def chat_messages(request, files):
    options = request["options"]
    detail = {"detail": options["detail"]} if "detail" in options else {}
    parts = [
        {"type": "file", "file": {"filename": "document.pdf", "file_data": as_url(*file)}}
        if file[1] == "application/pdf"
        else {"type": "image_url", "image_url": {"url": as_url(*file), **detail}}
        for file in files
    ]
    first, *later = [*(text for exchange in options.get("history", []) for text in exchange), request["user"]]
    messages = [{"role": "system", "content": request["system"]}] if request["system"] else []
    messages.append({"role": "user", "content": parts + ([{"type": "text", "text": first}] if first else [])})
    return messages + [{"role": ("assistant", "user")[turn % 2], "content": text} for turn, text in enumerate(later)]


def through_openai(url, request, files, schema):
    import openai

    completions, options = openai.OpenAI(base_url=f"{url}/v1", api_key="none").chat.completions, request["options"]
    call = {"model": request["model"], "messages": chat_messages(request, files)}
    if schema:
        return completions.parse(**call, response_format=schema)
    if options.get("stream"):
        return list(completions.create(**call, stream=True))
    if "response_format" in options:
        call["response_format"] = {"type": options["response_format"]}
    return completions.create(**call, **({"tools": [TOOL]} if options.get("tools") else {}))


def through_responses(url, request, files, schema):
    import openai

    parts = [
        {"type": "input_file", "filename": "document.pdf", "file_data": as_url(*file)}
        if file[1] == "application/pdf"
        else {"type": "input_image", "image_url": as_url(*file), "detail": "auto"}
        for file in files
    ]
    turns = [{"role": "user", "content": [*parts, {"type": "input_text", "text": request["user"]}]}]
    responses = openai.OpenAI(base_url=f"{url}/v1", api_key="none").responses
    return responses.parse(model=request["model"], input=turns, **({"text_format": schema} if schema else {}))


def through_anthropic(url, request, files, schema):
    import anthropic

    mark = {"cache_control": {"type": "ephemeral"}} if request["options"].get("cache") else {}
    parts = [
        {
            "type": "document" if media_type == "application/pdf" else "image",
            "source": {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()},
            **mark,
        }
        for data, media_type in files
    ]
    turns = [{"role": "user", "content": [*parts, {"type": "text", "text": request["user"]}]}]
    more = {name: value for name, value in (("system", request["system"]), ("output_format", schema)) if value}
    messages = anthropic.Anthropic(base_url=url, api_key="none").messages
    return messages.parse(model=request["model"], max_tokens=100, messages=turns, **more)


def through_instructor(url, request, files, schema):
    import instructor
    import openai

    client = instructor.from_openai(openai.OpenAI(base_url=f"{url}/v1", api_key="none"), mode=instructor.Mode.JSON)
    return client.chat.completions.create(
        model=request["model"], messages=chat_messages(request, files), response_model=schema
    )


def through_langchain(url, request, files, schema):
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=request["model"], base_url=f"{url}/v1", api_key="none")
    return (model.with_structured_output(schema) if schema else model).invoke(chat_messages(request, files))


def through_litellm(url, request, files, _):
    import litellm

    messages = chat_messages(request, files)
    return litellm.completion(f"openai/{request['model']}", messages, api_base=f"{url}/v1", api_key="none")


SDKS = {
    "openai": through_openai,
    "responses": through_responses,
    "anthropic": through_anthropic,
    "instructor": through_instructor,
    "langchain": through_langchain,
    "litellm": through_litellm,
}


class Outcome(NamedTuple):
    has_pdf: bool
    rewritten: float  # 1 or 0
    tokens_before: float
    tokens_after: float


def counters(server):
    tokens = [server.metric("image_tokens_total", use="sidecar", image=image) for image in ("page", "view")]
    return [server.metric("sidecar_requests_total", action="rewritten"), *tokens]


def send_all(data, server, reader, models):
    """Each request's outcome, from how the service's counters grew."""
    for line in (data / "traffic" / "requests.jsonl").read_text("utf-8").splitlines():
        request = json.loads(line)
        request["model"] = models.get(request["model"], request["model"])
        files, before = [read_file(data, named) for named in request["files"]], counters(server)
        reader.script.append("{}")
        SDKS[request["sdk"]](server.url, request, files, SCHEMAS.get(request["options"].get("schema")))
        growth = [now - then for now, then in zip(counters(server), before, strict=True)]
        yield Outcome(request["kind"] == "pdf", *growth)
        reader.received.clear()


def saving(rows):
    before, after = sum(row.tokens_before for row in rows), sum(row.tokens_after for row in rows)
    return f"{1 - after / before:.1%} of {before:,.0f}"


def run(data):
    reader = ScriptedReader()
    with Server(reader_url=reader.url, workers=2) as server:
        for name, models in ("as written", {}), ("with today's models", TODAYS_MODELS):
            rows = list(send_all(data, server, reader, models))
            shares = [1 - row.tokens_after / row.tokens_before if row.tokens_before else 0 for row in rows]
            yield f"traffic {name}: rewritten", f"{sum(row.rewritten for row in rows):.0f} of {len(rows)}", ""
            yield (
                "tokens saved; by requests without a PDF",
                f"{saving(rows)}; {saving([row for row in rows if not row.has_pdf])}",
                "",
            )
            yield "a request's share saved, in the mean", f"{sum(shares) / len(shares):.0%}", ""
    reader.close()
