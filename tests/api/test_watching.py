"""What an operator sees of the sidecar."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.pages import SAMPLE
from tests.support.reader import chat, replying
from tests.support.servers import Server, eventually, free_port, need

pytestmark = pytest.mark.slow

ALERTS = Path(__file__).parents[2] / "deploy" / "prometheus" / "alerts.yml"


def is_alerting(server, folder):
    """Whether Prometheus would raise the reader's alert, if every minute added as much to the counters."""
    counters = [line.split() for line in server.http.get("/metrics").text.splitlines() if line.startswith("qcuegraph_")]
    series = [{"series": name, "values": f"0+{value}x30"} for name, value in counters if "_total" in name]
    is_quiet = {"eval_time": "20m", "alertname": "QCueGraphReaderErrors", "exp_alerts": []}
    test = {"interval": "1m", "input_series": series, "alert_rule_test": [is_quiet]}
    (folder / "test.yml").write_text(yaml.dump({"rule_files": [str(ALERTS)], "tests": [test]}))
    run = subprocess.run([need(program="promtool"), "test", "rules", folder / "test.yml"], capture_output=True)
    assert run.returncode == 0 or b"calls to the reader fail" in run.stderr, run.stderr
    return run.returncode != 0


def test_a_dead_reader_behind_the_sidecar_raises_the_alert(tmp_path):
    with Server(reader_url=f"http://127.0.0.1:{free_port()}/v1") as server:
        assert server.http.post("/v1/chat/completions", json={"messages": []}).status_code == 502
        assert is_alerting(server, tmp_path)


def test_so_does_a_gateways_error_but_not_a_callers(reader, tmp_path):
    with Server(reader_url=reader.url) as server:
        for status, alerts in (200, False), (400, False), (503, True):
            reader.script.append(replying(status))
            assert server.http.post("/v1/chat/completions", json={"messages": []}).status_code == status
            assert is_alerting(server, tmp_path) == alerts


def test_the_log_says_what_the_sidecar_did_and_why(server, reader):
    request = chat(SAMPLE.read_bytes(), "Give the bounding box of the total.")
    server.http.post("/v1/chat/completions", json=request, headers={"X-Request-Id": "trace-18"})
    line = eventually(lambda: next((line for line in server.log.splitlines() if "trace-18" in line), None))
    assert {"action": "forwarded", "reason": "coordinates", "status": 200}.items() <= json.loads(line).items()
