"""What users stored with a released version still opens. The files beside this one were made by that version."""

import base64
import json
from pathlib import Path

import pytest

from qcuegraph.errors import BadSetting
from qcuegraph.pipeline.weights import load_ranker
from tests.support.servers import Server

FOLDER = Path(__file__).parent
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


def test_a_scorer_trained_for_that_versions_features_is_refused_with_the_command_that_refits_it():
    with pytest.raises(BadSetting, match=r"out of date.*`qcuegraph train`"):
        load_ranker(SCORER)
