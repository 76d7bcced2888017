"""What users stored with a released version still opens. The files beside this one were made by that version."""

import base64
import json
from pathlib import Path

import pytest

from qcuegraph.errors import BadSetting
from qcuegraph.pipeline.weights import load_ranker
from qcuegraph.ranking import features
from tests.support.observing import understand
from tests.support.pages import NOTE, graph_of
from tests.support.servers import Server

FOLDER = Path(__file__).parent
# Trained on pages of NOTE with a line such as "zq3x", which is the answer to "What is the code?".
SCORER = FOLDER / "scorer-0.1.0.safetensors"


@pytest.mark.slow
def test_a_document_in_redis_opens_whole(redis_server):
    """It is a PDF of two pages: TABLE, then NOTE."""
    record = json.loads((FOLDER / "record-0.1.0.json").read_text())
    fields = {name: base64.b64decode(value) for name, value in record["fields_base64"].items()}
    redis_server.client.hset(record["key"], mapping=fields)
    document = record["key"].split(":")[-1]
    with Server(redis_url=redis_server.url) as server:
        balance, revenue = server.observe(document), server.observe(document, "How many employees has South?")
        assert (balance["page"], balance["nodes"][0]["text"]) == (2, "$742.10")
        assert (revenue["page"], revenue["nodes"][0]["text"]) == (1, "91")
        assert server.post("/render", document).status_code == 200
    assert redis_server.client.hget(record["key"], "original") == fields["original"]


def test_a_trained_scorer_still_does_what_it_learned(ranker):
    page, request = graph_of([*NOTE, ("zq3x", 1200, 1503)]), understand("What is the code?")
    shipped, trained = (
        page.texts[each.rank(page, request).probabilities.argmax()] for each in (ranker, load_ranker(SCORER))
    )
    assert (shipped != "zq3x", trained) == (True, "zq3x")


def test_a_trained_scorer_is_refused_once_the_features_change(monkeypatch):
    monkeypatch.setattr(features, "FEATURE_NAMES", features.FEATURE_NAMES[::-1])
    with pytest.raises(BadSetting, match=r"out of date.*`qcuegraph train`"):
        load_ranker(SCORER)
