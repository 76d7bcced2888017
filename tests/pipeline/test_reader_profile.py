"""Views for the reader are planned for the model that it lists, unless a profile or a model is given."""

import asyncio

import pytest
from aiohttp import web

from qcuegraph.reader.schema import Schema
from qcuegraph.schemas import ExtractOptions, Options
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from tests.support.asking import drawn_document, extract, object_of
from tests.support.pages import NOTE

SMOL = "HuggingFaceTB/SmolVLM-500M-Instruct"
SCHEMA, DATA = object_of(balance_due="number"), '{"balance_due": 742.1}'


def listing(model):
    async def list_models(_):
        return web.json_response({"data": [{"id": model}]})

    return list_models


@pytest.mark.parametrize(
    ("model", "settings", "named", "profile"),
    [
        (SMOL, {}, None, "smolvlm"),
        (SMOL, {}, "claude", "claude"),
        (SMOL, {"reader_profile": "claude"}, None, "claude"),
        ("unknown", {}, None, "qwen2.5-vl"),
    ],
)
def test_answers_and_extractions_use_the_listed_models_profile(reader, model, settings, named, profile):
    document = drawn_document(NOTE)

    async def ask():
        async with Service(Settings(reader_url=reader.url, **settings)) as service:
            extraction = await service.extractor.extract(document, Schema(SCHEMA), ExtractOptions(reader_profile=named))
            answer = await service.answerer.answer(document, "What is the balance due?", Options(reader_profile=named))
            return answer.observation.view.profile, extraction.usage.image_tokens

    reader.script += [listing(model), DATA, "$742.10"]
    expected, _ = extract(document, SCHEMA, DATA, reader_profile=profile)
    assert asyncio.run(ask()) == (profile, expected.usage.image_tokens)
