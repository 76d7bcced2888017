import json

import pytest

from qcuegraph.evaluation.measures import states_answer
from tests.support.pages import NOTE, draw, saved
from tests.support.servers import command

QUESTIONS = [
    {"question": "What is the balance due?", "answers": ["$742.10"]},
    {"question": "What is the tax rate?", "types": ["absent"]},
]


@pytest.mark.parametrize(
    ("reply", "answer", "is_right"),
    [
        ("It is 742.10 dollars.", "$742.10", True),
        ("742.18", "$742.10", False),
        ("1,742.10", "742.10", False),
        ("312", "-312", False),
        ("3%; 9/10/2020", "9/10/2020; 3%", True),
        ("9/10/2020", "9/10/2020; 3%", False),
    ],
)
def test_a_reply_is_right_only_with_every_value_letter_for_letter(reply, answer, is_right):
    assert states_answer(reply, [answer]) is is_right


@pytest.mark.slow
def test_views_are_exported_without_answers_and_replies_are_scored(tmp_path, reader):
    (tmp_path / "set" / "files").mkdir(parents=True)
    (tmp_path / "set" / "files" / "a.png").write_bytes(saved(draw(NOTE, (1200, 1500))))
    (tmp_path / "set" / "questions.jsonl").write_text("\n".join(json.dumps({"file": "a.png"} | q) for q in QUESTIONS))

    def evaluate(*more):
        return command("eval", "set", "--rows", "compact,sidecar", *more, cwd=tmp_path, reader_url=reader.url)

    assert "would be lost" in evaluate("--export", "set").stderr
    assert "Wrote 8 calls" in evaluate("--export", "views").stdout
    listed = (tmp_path / "views" / "questions.jsonl").read_text()
    calls = list(map(json.loads, listed.splitlines()))
    assert "742.10" not in listed
    assert all((tmp_path / "views" / call["images"][0]).is_file() for call in calls)

    right = {QUESTIONS[0]["question"]: "$742.10", QUESTIONS[1]["question"]: "Not stated."}
    replies = [
        {"id": call["id"], "reply": right[call["question"]] if call["row"] == "compact" else "$742.18"}
        for call in calls
        if call["row"].endswith("compact")
    ]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
    assert evaluate("--replies", "replies.jsonl").returncode == 0
    rows = json.loads((tmp_path / "qcuegraph-eval" / "set.json").read_text())["rows"]
    assert [rows[name]["right"]["mean"] for name in ("compact", "sidecar", "shrunken_to_compact")] == [1, 1, 0]
    assert 0.8 < rows["shrunken_to_compact"]["tokens"]["mean"] / rows["compact"]["tokens"]["mean"] <= 1
    assert reader.received == []

    (tmp_path / "replies.jsonl").write_text('{"id": "of another export", "reply": "7"}')
    assert "no id is one of these views'" in evaluate("--replies", "replies.jsonl").stderr
