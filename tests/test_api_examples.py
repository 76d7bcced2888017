"""Runs the docs' curl commands as they are written, but for the port, and holds each reply against the one shown.

Statuses, names of headers and fields, and whatever no reading of the page can change are compared. Scores, boxes and
token counts are not.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from starlette.routing import Route, compile_path

from qcuegraph.api.app import create_app
from qcuegraph.api.relayed_paths import PREFIXES
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.sidecar.dialects import DIALECTS
from tests.support.servers import Server, need

DOCS = Path(__file__).parents[1] / "docs"
ADDRESS = "http://127.0.0.1:8000"
HEADERS_LEFT_OUT = {"date", "content-length", "x-request-id"}
FIELDS_WITH_FIXED_VALUES = ("id", "document", "status", "answer", "data", "code", "detail", "profile")


class Example(NamedTuple):
    command: str
    reply: str  # empty for a command that only prepares for others

    @property
    def method(self):
        if named := re.search(r" -X (\w+)", self.command):
            return named[1]
        return "POST" if re.search(" -[dF] ", self.command) else "GET"

    @property
    def path(self):
        return re.search(rf"{ADDRESS}(\S+)", self.command)[1]


class Reply(NamedTuple):
    status: str
    headers: dict
    body: str


def examples_in(page):
    found = re.findall(r"```sh\n(.*?)```(?:\n\n```http\n(.*?)```)?", (DOCS / page).read_text(), re.DOTALL)
    return [Example(*each) for each in found]


def parsed(reply):
    head, _, body = reply.partition("\n\n")
    status, *lines = head.splitlines()
    headers = dict(line.split(": ", 1) for line in lines)
    return Reply(status, {name: value for name, value in headers.items() if name not in HEADERS_LEFT_OUT}, body)


def json_in(reply):
    """Without the dots that mark a shortened list. Empty for a body that is not JSON."""
    return json.loads(re.sub(r",\s*\.\.\.(?=[],])", "", reply.body)) if reply.body.startswith("{") else {}


def fields_in(value, path=""):
    """The path of every field, such as "/nodes/*/box". The items of a list count together."""
    if isinstance(value, list):
        return {field for item in value for field in fields_in(item, f"{path}/*")}
    if isinstance(value, dict):
        inner = {field for name, part in value.items() for field in fields_in(part, f"{path}/{name}")}
        return inner | {f"{path}/{name}" for name in value}
    return set()


def what_must_match(reply):
    content = json_in(reply)
    return {
        "status": reply.status,
        "headers": set(reply.headers),
        "content-type": reply.headers.get("content-type"),
        "fields": fields_in(content),
        "values": {name: content.get(name) for name in FIELDS_WITH_FIXED_VALUES},
    }


def lines_of_text(reply):
    """Of a body that is not JSON, without the number that ends a metric's line."""
    lines = [] if json_in(reply) else reply.body.splitlines()
    return {re.sub(r" [\d.]+$", "", line) for line in lines if line != "..."}


@pytest.mark.slow
def test_each_command_gets_the_reply_that_is_shown(reader, tmp_path):
    """The server is its own, since an example deletes the sample, which other tests share."""
    need(program="curl")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assignments = []  # of shell variables, which later commands use
    with Server(reader_url=reader.url, reader_model="Qwen/Qwen2.5-VL-7B-Instruct") as server:
        for command, shown_text in examples_in("api.md") + examples_in("extraction.md"):
            shown = parsed(shown_text) if shown_text else None
            data = json_in(shown).get("data") if shown else None
            reader.script[:] = [json.dumps(data)] if data else []

            script = "\n".join([*assignments, command.replace(ADDRESS, server.url)])
            run = subprocess.run(["bash", "-e"], input=script, cwd=tmp_path, env=env, capture_output=True, text=True)
            assignments += re.findall("^[A-Z]+=.*", command, re.MULTILINE)

            assert run.returncode == 0, command + run.stderr
            if shown:
                real = parsed(run.stdout)
                assert what_must_match(real) == what_must_match(shown), command
                assert lines_of_text(real) >= lines_of_text(shown), command


def test_every_route_has_an_example():
    app = create_app(Service(Settings()), lambda: True)
    routes = {(method.upper(), path) for path, methods in app.openapi()["paths"].items() for method in methods}
    routes |= {("POST", f"/v1/{dialect}") for dialect in DIALECTS}
    outside_openapi = {route.path for route in app.routes if isinstance(route, Route)}
    inspector_and_relay = {"/", *(prefix + "{path:path}" for prefix in PREFIXES)}
    routes |= {("GET", path) for path in outside_openapi - inspector_and_relay}

    successes = [example for example in examples_in("api.md") if example.reply.startswith("HTTP/1.1 2")]
    shown = {
        (method, path)
        for method, path in routes
        for example in successes
        if example.method == method and compile_path(path)[0].match(example.path)
    }
    assert shown == routes
