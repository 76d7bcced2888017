import json
import subprocess
import sys
from pathlib import Path

import pytest

from qcuegraph.schemas import ExtractOptions, ExtractOptionValues, Options, OptionValues
from qcuegraph.settings import Settings
from qcuegraph.views.profiles import Profiles

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SPEC = ROOT / "openapi" / "openapi.json"


def test_the_committed_file_is_what_the_service_serves(server):
    assert json.loads(SPEC.read_text()) == server.http.get("/openapi.json").json(), "run python openapi/generate.py"


def test_generated_requests_get_no_5xx_and_no_reply_off_the_schema(server, sample, reader, tmp_path):
    """Half of the queries name a real document, so that they reach the policies."""
    spec = json.loads(SPEC.read_text())
    query = spec["components"]["schemas"]["Query"]
    query["properties"]["document"] = {"enum": [sample, "unknown"]}
    query["properties"]["branch"] = {"enum": ["auto", "text"]}  # the detector has tests of its own
    query["properties"]["reader_profile"] = {"enum": list(Profiles().by_name)}
    query["properties"]["page"] = {"enum": [1, 2, None]}
    query["examples"][0]["document"] = sample
    spec["components"]["schemas"]["ExtractQuery"]["properties"]["document"] = {"enum": ["unknown"]}  # or a 502 is right
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = (
        "--max-examples 40 --seed 1 --phases examples,coverage,fuzzing --suppress-health-check all --request-timeout 60"
    )
    program = Path(sys.executable).with_name("schemathesis")
    run = subprocess.run(
        [program, "run", "spec.json", "--url", server.url, "--checks", checks, *options.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-4000:]
    assert reader.received


def test_the_clients_keywords_and_the_docs_keep_up():
    assert list(OptionValues.__annotations__) == list(Options.model_fields)
    assert list(ExtractOptionValues.__annotations__) == list(ExtractOptions.model_fields)
    documented = (ROOT / "docs" / "configuration.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in documented] == []
