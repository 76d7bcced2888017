"""What an operator sees of the sidecar: its dashboard, its alerts and its log."""

import json
import re
import runpy
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from tests.sidecar.bodies import CHAT, PHOTO
from tests.support.pages import SAMPLE
from tests.support.reader import answering_by_size, chat, replying
from tests.support.servers import Server, eventually, free_port, need

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"
ALERTS, DASHBOARD = DEPLOY / "prometheus" / "alerts.yml", DEPLOY / "grafana" / "dashboard.json"


def run_promtool(server, folder, values, **checks):
    """On the server's counters. `values` is how each runs from minute to minute, with {} for what it is now."""
    counters = [line.split() for line in server.http.get("/metrics").text.splitlines() if line.startswith("qcuegraph_")]
    series = [{"series": name, "values": values.format(value)} for name, value in counters if "_total" in name]
    test = {"interval": "1m", "input_series": series, **checks}
    (folder / "test.yml").write_text(yaml.dump({"rule_files": [str(ALERTS)], "tests": [test]}))
    return subprocess.run([need(program="promtool"), "test", "rules", folder / "test.yml"], capture_output=True)


def is_alerting(server, folder):
    """Whether Prometheus would raise the reader's alert, if every minute added as much to the counters."""
    is_quiet = {"eval_time": "20m", "alertname": "QCueGraphReaderErrors", "exp_alerts": []}
    run = run_promtool(server, folder, "0+{}x30", alert_rule_test=[is_quiet])
    assert run.returncode == 0 or b"calls to the reader fail" in run.stderr, run.stderr
    return run.returncode != 0


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")  # the classic schema also suits older Grafanas
def test_the_dashboard_is_what_its_generator_writes():
    assert DASHBOARD.read_text() == runpy.run_path(str(DEPLOY / "grafana" / "generate.py"))["as_json"]()


def test_the_dashboard_shows_a_trial_that_was_over_before_prometheus_first_saw_it(reader, tmp_path):
    reader.script += [answering_by_size('{"total": 742.1, "payer": "Zed"}', '{"total": 142.1, "payer": "Zed"}')] * 12
    began = time.time()
    model, labels = 'model="qwen2.5-vl"', 'mode="shadow", reason='
    with Server(reader_url=reader.url, sidecar_mode="shadow", sidecar_trial_share=1, sidecar_focus=False) as server:
        for request in [CHAT.asking()] * 5 + [CHAT.asking(data=PHOTO), CHAT.asking(model="unknown")]:
            server.http.post("/v1/chat/completions", json=request)
        eventually(lambda: server.trials_ended() == 7)
        before, after = (server.metric("image_tokens_total", use="shadow", image=image) for image in ("page", "view"))
        photo = server.metric("sidecar_tokens_total", reason="photo", image="page") / before
        saved = 1 - after / before
        expected = {  # for each of a panel's queries, its values by their labels
            "Image tokens saved": [{}],
            "Would be saved, in shadow mode": [{"": saved}],
            "Files not counted": [{"": 1 / 7}],
            "Saved, by model": [{f'mode="shadow", {model}': saved}],
            "Saved, by reason": [{f'{labels}"compact"': saved}],
            "Still sent, by reason": [{f'{labels}"compact"': 1 - saved - photo, f'{labels}"photo"': photo}],
            "Replies that are the same": [{"": 0}, {"": 1}],
            "Fields that are the same": [{"": 0.5}, {"": 1}],
            "Requests compared": [{"": 4}, {"": 1}],
            "Saved, by the reader's own count": [{"": 0.8}, {"": 0}],
            "Replies that are the same, by model": [
                {f'{model}, second="rewritten"': 0, f'{model}, second="unchanged"': 1}
            ],
            "Drawn but asked once, by reason": [{'reason="not_rewritten"': 2}],
        }
        # Those queries are right across a restart only if each start has series of its own.
        starts = {
            float(each.labels["started"]) for each in server.samples() if re.search("_trial|_sidecar_[tf]", each.name)
        }
        assert [start - began for start in starts] == [pytest.approx(0, abs=90)]
        panels = {panel["title"]: panel for panel in json.loads(DASHBOARD.read_text())["panels"]}
        checks = [
            {
                "expr": f"round({target['expr'].replace('$__range', '1h')}, 0.001)",
                "eval_time": "10m",
                "exp_samples": [{"labels": f"{{{name}}}", "value": round(value, 3)} for name, value in values.items()],
            }
            for title, queries in expected.items()
            for target, values in zip(panels[title]["targets"], queries, strict=True)
        ]
        # A later range has none of it, even if it starts where scrapes were missed.
        counted = panels["Requests compared"]["targets"][0]["expr"].replace("$__range", "6m")
        checks.append({"expr": counted, "eval_time": "25m", "exp_samples": [{"labels": "{}", "value": 0}]})
        run = run_promtool(server, tmp_path, "_x5 {0}+0x5 _x10 {0}+0x10", promql_expr_test=checks)
    assert 0.3 < saved < 1
    assert run.returncode == 0, run.stderr.decode()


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
