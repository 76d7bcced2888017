"""Runs every dashboard query and alert rule against a service under load. Needs the `prometheus` program.

The service is on trial, in shadow mode, so the one panel of what was really saved stays empty.
"""

import json
import math
import tempfile
import time
from pathlib import Path

import httpx2

from tests.sidecar.bodies import PHOTO
from tests.support.pages import SAMPLE, unique_note
from tests.support.reader import ScriptedReader, chat, replying
from tests.support.servers import Process, Server, eventually, free_port

DEPLOY = Path(__file__).parents[1] / "deploy"


def load(server, reader, round_):
    sample = server.upload(SAMPLE.read_bytes())
    server.upload(unique_note(round_))
    for question in "What is the balance due?", "Summarise this.":
        server.observe(sample, question)
        server.post("/render", sample, question)
    page = chat(SAMPLE.read_bytes())
    trials = server.metric("trials_total")
    reader.script += ['{"total": 963.6}'] * 4
    for request in page, chat(PHOTO), page | {"model": "unknown"}:
        server.http.post("/v1/chat/completions", json=request)
    eventually(lambda: server.metric("trials_total") > trials)
    for script in [], ["I cannot find it."], [replying(500)]:
        reader.script += script
        server.post("/answer", sample)


def config_for(server):
    """The shipped Prometheus configuration, made to scrape this server every second."""
    config = (DEPLOY / "prometheus" / "prometheus.yml").read_text().replace("5s", "1s")
    config = config.replace("qcuegraph:8000", server.url.removeprefix("http://"))
    return config.replace("alerts.yml", str(DEPLOY / "prometheus" / "alerts.yml"))


def run(_):
    reader, url = ScriptedReader(), f"http://127.0.0.1:{free_port()}"
    with (
        Server(reader_url=reader.url, reader_model="m", sidecar_mode="shadow", sidecar_trial_share=1) as server,
        Process() as prometheus,
        tempfile.NamedTemporaryFile("w") as config,
    ):
        config.write(config_for(server))
        config.flush()
        prometheus.launch(
            [
                "prometheus",
                f"--config.file={config.name}",
                f"--web.listen-address={url.removeprefix('http://')}",
                "--storage.tsdb.path=data",
            ]
        )
        for round_ in range(20):
            load(server, reader, round_)
            time.sleep(0.7)

        def values(query):
            query = query.replace("$__rate_interval", "20s").replace("$__range", "5m")
            return [
                float(each["value"][1])
                for each in httpx2.get(f"{url}/api/v1/query", params={"query": query}).json()["data"]["result"]
            ]

        panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]
        queries = [(panel["title"], target["expr"]) for panel in panels for target in panel.get("targets", [])]
        empty = [title for title, query in queries if not any(map(math.isfinite, values(query)))]
        rules = httpx2.get(f"{url}/api/v1/rules").json()["data"]["groups"][0]["rules"]
        holding = [rule["name"] for rule in rules if values(rule["query"])]
    reader.close()
    yield "dashboard queries that return data", f"{len(queries) - len(empty)} of {len(queries)} {empty or ''}", ""
    faults = "a third of answers failing and a quarter of images for an unknown model"
    yield f"alert rules that hold, of {len(rules)}, with {faults}", ", ".join(holding), ""
