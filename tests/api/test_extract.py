import json
from datetime import date

import pytest
from aiohttp import web
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import BaseModel, TypeAdapter

from qcuegraph.client import Client
from qcuegraph.local import Local
from qcuegraph.settings import Settings
from tests.support.asking import chapters, object_of
from tests.support.pages import BALANCE, NOTE, SAMPLE, holds, pdf_of
from tests.support.reader import replying, whole_reply
from tests.support.servers import command

pytestmark = pytest.mark.slow

SCHEMA = object_of(invoice_number="string", balance_due="number", fax="string")
RIGHT = {"invoice_number": "EJ-20417", "balance_due": 963.6, "fax": None}


class Note(BaseModel):
    delivery_date: date
    balance_due: float


def test_a_misread_value_on_a_scan_is_read_again_and_cited(server, sample, reader):
    reader.script += [json.dumps(RIGHT | {"balance_due": 968.6}), '{"/balance_due": 963.6}']
    found = server.http.post("/extract", json={"document": sample, "schema": SCHEMA}).json()
    assert (found["data"], found["pages_shown"], found["usage"]["calls"]) == (RIGHT, [1], 2)
    assert [field["verified"] for field in found["fields"].values()] == [True, True, False]
    assert holds([found["fields"]["/balance_due"]["citations"][0]["box"]], BALANCE)
    compact = server.observe(sample, view="compact")["view"]
    assert reader.received[0].images[0].size == (compact["width"], compact["height"])
    for call in reader.received:
        sent = TypeAdapter(CompletionCreateParamsNonStreaming).validate_python(call.json)
        assert sent["response_format"]["json_schema"]["strict"]


def test_a_form_takes_the_file_and_a_reader_without_structured_output_is_asked_without_it(server, reader):
    async def plain_only(request):
        if "response_format" in await request.json():
            return web.json_response({"error": "response_format is not supported"}, status=400)
        return web.json_response(whole_reply("", f"```json\n{json.dumps(RIGHT)}\n```"))

    reader.script += [plain_only] * 2
    form = {"schema": json.dumps(SCHEMA), "instructions": "Be exact.", "pages": ["1"]}
    found = server.http.post("/extract", data=form, files={"file": SAMPLE.read_bytes()}).json()
    assert (found["data"], found["usage"]["calls"], b"Be exact." in reader.received[1].body) == (RIGHT, 1, True)


def test_a_bad_schema_is_a_422_and_nothing_is_fetched(server, sample, reader):
    huge = object_of(a={"enum": list(range(300_000))})
    for schema in object_of(a={"$ref": f"{reader.url}/a.json"}), object_of(a="money"), huge, "text":
        replies = (
            server.http.post("/extract", json={"document": sample, "schema": schema}),
            server.http.post("/extract", data={"schema": json.dumps(schema)}, files={"file": b"never read"}),
        )
        assert [(reply.status_code, reply.json()["detail"][:7]) for reply in replies] == [(422, "schema:")] * 2
    assert reader.received == []


@pytest.mark.parametrize("fault", ["Sorry.", replying(500)])
def test_a_reader_that_gives_no_data_is_a_502(server, sample, reader, fault):
    reader.script += [fault] * 2
    reply = server.http.post("/extract", json={"document": sample, "schema": SCHEMA})
    assert (reply.status_code, reply.json()["code"]) == (502, "reader_failed")


def test_the_client_local_and_the_command_give_the_same(server, reader, tmp_path):
    (path := tmp_path / "report.pdf").write_bytes(pdf_of(chapters(12, page_7=NOTE)))
    (tmp_path / "schema.json").write_text(json.dumps(Note.model_json_schema()))
    data = {"delivery_date": "2026-03-14", "balance_due": 742.1}
    reader.script += [json.dumps(data)] * 3
    with Client(server.url) as client, Local(Settings(reader_url=reader.url, reader_model="m")) as local:
        found, outline = client.extract(path, Note), client.outline(path, max_characters=100)
        assert (local.extract(path, Note), local.outline(path, 100)) == (found, outline)
        assert client.outline(path).pages[8].headings == ["Fuel Review 9"]
    assert (Note(**found.data).delivery_date, found.pages_shown) == (date(2026, 3, 14), [7])
    assert (len(outline.pages), 80 < sum(len(each) for page in outline.pages for each in page.headings) <= 100) == (
        12,
        True,
    )
    run = command("extract", path, "schema.json", "--url", server.url, cwd=tmp_path)
    assert (json.loads(run.stdout), run.stderr.startswith("2 of 2 values verified")) == (data, True)


def test_extractions_are_evaluated_round_by_round(tmp_path):
    (tmp_path / "set" / "files").mkdir(parents=True)
    (tmp_path / "set" / "files" / "a.pdf").write_bytes(pdf_of([NOTE]))
    row = {"file": "a.pdf", "schema": object_of(balance_due="number"), "data": {"balance_due": 742.1}}
    (tmp_path / "set" / "extractions.jsonl").write_text(json.dumps(row))
    replies = tmp_path / "replies.jsonl"
    replies.touch()
    for reply in '{"balance_due": 742.7}', '{"/balance_due": 742.1}', None:
        table = command("eval", "set", "--export", "calls", "--replies", replies, cwd=tmp_path).stdout
        calls = map(json.loads, (tmp_path / "calls" / "questions.jsonl").read_text().splitlines())
        with replies.open("a") as file:
            file.writelines(json.dumps({"id": call["id"], "reply": reply}) + "\n" for call in calls)
    rows = {cells[0]: cells[3:5] for line in table.splitlines() if len(cells := line.strip("| ").split(" | ")) > 4}
    assert (rows["full_page"], rows["extract"]) == (["1.00", "0 of 1"], ["2.00", "1 of 1"])
    assert all(part in table for part in ("verified: 1 of 1", "are not: 1 of 1", "Wrote 0 calls"))
