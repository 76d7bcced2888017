import json

import numpy as np
import pytest
from aiohttp import web

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import train
from qcuegraph.evaluation.dataset import load_examples
from qcuegraph.evaluation.measures import anls, covers, estimate, relaxed_accuracy, union_area
from qcuegraph.ranking.user_scorer import INPUTS, UserScorer
from tests.support.pages import NOTE, pdf_of
from tests.support.reader import whole_reply
from tests.support.servers import command, need


@pytest.fixture
def question_set(tmp_path):
    """Pages on which the asked-for "code" is a line that no general ranker would pick."""
    (tmp_path / "set" / "files").mkdir(parents=True)
    rows = []
    for at in range(24):
        lines = [*NOTE, (f"zq{at}x", 1200, 1500 + at)]
        (tmp_path / "set" / "files" / f"{at}.pdf").write_bytes(pdf_of([lines]))
        balance = {"question": "What is the balance due?", "answers": ["$742.10"], "places": [[[560, 386, 670, 412]]]}
        rows += [
            {"file": f"{at}.pdf", **balance},
            {"file": f"{at}.pdf", "question": "What is the code?", "answers": [f"zq{at}x"]},
        ]
    (tmp_path / "set" / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "set"


def test_the_measures():
    assert union_area([(0, 0, 10, 10), (5, 5, 15, 15)]) == 175
    assert covers([(2, 2, 50, 8), (50, 2, 98, 8)], [[(0, 0, 100, 10)]])
    assert not covers([(0, 0, 80, 10)], [[(0, 0, 100, 10)]])
    assert not covers([(0, 0, 100, 10)], [[(0, 0, 100, 10), (0, 20, 100, 30)]])
    assert [anls(reply, ["abcd"]) for reply in ("ABCD.", "abcx", "axxx")] == [1, 0.75, 0]
    assert [relaxed_accuracy(reply, ["100"]) for reply in ("104%", "106", "many")] == [1, 0, 0]


def test_intervals_resample_documents_not_questions():
    values = [0.0] * 50 + [1.0] * 50
    by_question, by_document = estimate(values, list(map(str, range(100)))), estimate(values, list("a" * 50 + "b" * 50))
    assert by_question.high - by_question.low < 0.25
    assert (by_document.low, by_document.high) == (0, 1)


def test_a_question_set_may_come_from_windows_and_a_bad_row_is_named(question_set):
    path, clean = question_set / "questions.jsonl", load_examples(question_set)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert load_examples(question_set) == clean
    path.write_text('{"file": "0.pdf", "question": "a"}\n{"file": "0.pdf"}')
    with pytest.raises(InvalidRequest, match="line 2: question"):
        load_examples(question_set)


@pytest.mark.slow
def test_eval_writes_its_figures_and_caches_the_reader(question_set, reader, tmp_path):
    async def only_the_balance(_):
        return web.json_response(whole_reply("", "$742.10"))

    questions = question_set / "questions.jsonl"
    questions.write_text("\n".join(questions.read_text().splitlines()[:12]))  # six pages, each of which OCR must read
    reader.script += [only_the_balance] * 2000
    arguments, settings = (
        ("eval", question_set, "--out", tmp_path, "--subset", 4),
        {"reader_url": reader.url, "reader_model": "m"},
    )
    first = command(*arguments, **settings)
    assert first.returncode == 0, first.stderr
    summary, calls = json.loads((tmp_path / "set.json").read_text()), len(reader.received)
    rows = summary["rows"]
    assert [rows[row]["coverage"]["mean"] for row in ("auto", "paper_top2", "anti_region")] == [1, 1, 0]
    assert (rows["auto"]["score"]["mean"], rows["centre_crop"]["score"]["count"], summary["query_gap"]) == (0.5, 4, 0)
    assert rows["auto_in_budget"]["tokens"]["high"] <= 64 < rows["full_page"]["tokens"]["low"]
    assert sum(summary["misses"].values()) == 6
    assert (tmp_path / "set.png").read_bytes().startswith(b"\x89PNG")
    assert (command(*arguments, **settings).stdout, len(reader.received)) == (first.stdout, calls)


@pytest.mark.slow
def test_train_learns_a_users_own_convention_and_the_setting_loads_it(question_set, tmp_path):
    need(module="lightgbm")
    assert "fitted on answer presence | 1.000" in command("train", question_set, "--out", tmp_path).stdout
    asking = "observe", question_set / "files" / "3.pdf", "What is the code?", "--json", "--no-gate"
    before, after = (
        json.loads(command(*asking, **settings).stdout)
        for settings in ({}, {"scorer_path": tmp_path / "scorer.safetensors"})
    )
    assert before["nodes"][0]["text"] != "zq3x"
    assert after["nodes"][0]["text"] == "zq3x"


@pytest.mark.slow
def test_served_trees_give_lightgbms_numbers():
    need(module="lightgbm")
    import lightgbm

    inputs = np.random.default_rng(0).normal(size=(400, INPUTS))
    options = {"max_depth": train.DEPTH, "verbose": -1, "num_threads": 1, "use_missing": False}
    model = lightgbm.train(options, lightgbm.Dataset(inputs, inputs[:, 3] * (inputs[:, 9] > 1)), 10)
    served = UserScorer(train.as_arrays([tree["tree_structure"] for tree in model.dump_model()["tree_info"]]))
    assert served.corrections(inputs) == pytest.approx(model.predict(inputs))
