import json

import pytest

from qcuegraph.evaluation.measures import means_answer, states_answer
from tests.support.pages import NOTE, draw, pdf_of, saved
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
        ("Net 30;", "Net 30;", True),
        ("Net 30", ";", False),
    ],
)
def test_a_reply_is_right_only_with_every_value_letter_for_letter(reply, answer, is_right):
    assert states_answer(reply, [answer]) is is_right


@pytest.mark.parametrize(
    ("reply", "answer", "is_right"),
    [
        ("It was issued on August 3, 2014.", "2014-08-03", True),
        ("August 8, 2014", "2014-08-03", False),
        ("08/03/2014", "2014-08-03", False),
        ("$1,939.00; 3 August 2014", "2014-08-03; 1939", True),
        ("1,436.50", "1436.5", True),
        ("1,436.05", "1436.5", False),
        ("1.000", "1", False),
        ("1.939", "1939", False),
        ("100.00", "10", False),
        ("-1,436", "1436", False),
        ("-$1,436.00", "1436", False),
        ("(1,436.00)", "1436", False),
        ("(1,436.00)", "-1436", True),
        ("12.3.10", "12.3.1", False),
        ("After August 3, 2014", "Before August 3, 2014", False),
        ("8/23/14", "2014-08-23", True),
        ("Call (217) 555-0142", "217-555-0142", True),
    ],
)
def test_another_notation_means_the_answer_but_another_digit_never_does(reply, answer, is_right):
    assert means_answer(reply, [answer]) is is_right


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("box", "own_crop_is_right"), [("SHOW REGION 0, 0, 100, 60", 1), ("SHOW REGION 0, 90, 9, 99", 0)]
)
def test_self_zoom_shows_the_readers_box_and_either_zoom_takes_the_better(tmp_path, box, own_crop_is_right):
    (tmp_path / "set" / "files").mkdir(parents=True)
    (tmp_path / "set" / "files" / "a.pdf").write_bytes(pdf_of([NOTE]))
    (tmp_path / "set" / "questions.jsonl").write_text(json.dumps({"file": "a.pdf"} | QUESTIONS[0]))
    (replies := tmp_path / "replies.jsonl").touch()
    rows = "auto_in_budget,self_zoom,either_zoom_oracle"
    for own_reply in box, "$742.10" if own_crop_is_right else "Not stated.", None:
        command("eval", "set", "--rows", rows, "--export", "calls", "--replies", replies, cwd=tmp_path)
        calls = map(json.loads, (tmp_path / "calls" / "questions.jsonl").read_text().splitlines())
        by_row = {"auto_in_budget": "$742.10", "self_zoom": own_reply}
        with replies.open("a") as file:
            file.writelines(
                json.dumps({"id": call["id"], "reply": by_row[call["row"]]}) + "\n"
                for call in calls
                if call["row"] in by_row
            )
    found = json.loads((tmp_path / "qcuegraph-eval" / "set.json").read_text())["rows"]
    ours, own, either = (found[name] for name in rows.split(","))
    assert (own["right"]["mean"], either["right"]["mean"]) == (own_crop_is_right, 1)
    assert (own["area"]["mean"] > 0.5) == own_crop_is_right
    assert either["tokens"]["mean"] == ours["tokens"]["mean"] + own["tokens"]["mean"]
