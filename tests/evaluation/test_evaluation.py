import json
import re

import numpy as np
import pytest
from aiohttp import web

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation import train
from qcuegraph.evaluation.answer_places import places_of_answers
from qcuegraph.evaluation.dataset import Example, load_examples
from qcuegraph.evaluation.measures import anls, covers, estimate, relaxed_accuracy, union_area
from qcuegraph.evaluation.verdict import RIGHT, verdict_on
from qcuegraph.ranking.user_scorer import INPUTS, UserScorer
from tests.support.observing import document_of
from tests.support.pages import NOTE, graph_of, pdf_of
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
        ("eval", question_set, "--out", tmp_path, "--subset", 4, "--controls"),
        {"reader_url": reader.url, "reader_model": "m"},
    )
    first = command(*arguments, **settings)
    assert first.returncode == 0, first.stderr
    summary, calls = json.loads((tmp_path / "set.json").read_text()), len(reader.received)
    rows = summary["rows"]
    of_balance = [each for each in summary["details"] if "balance" in each["question"]]
    covered = [{each[row]["covered"] for each in of_balance} for row in ("auto", "paper_top2", "anti_region")]
    assert covered == [{True}, {True}, {False}]
    assert calls <= int(re.match(r"This makes at most (\d+) calls", first.stderr)[1])
    assert (rows["auto"]["score"]["mean"], rows["centre_crop"]["score"]["count"], summary["query_gap"]) == (0.5, 4, 0)
    assert rows["auto_in_budget"]["tokens"]["high"] <= 64 < rows["full_page"]["tokens"]["low"]
    assert sum(summary["misses"].values()) == 6
    assert (tmp_path / "set.png").read_bytes().startswith(b"\x89PNG")
    assert (command(*arguments, **settings).stdout, len(reader.received)) == (first.stdout, calls)


@pytest.mark.slow
def test_eval_by_default_says_its_calls_first_runs_four_rows_and_gives_a_verdict(question_set, reader, tmp_path):
    async def from_a_page_only(request):
        (image,) = reader.received[-1].images
        return web.json_response(whole_reply("", "$742.10" if image.height > 1000 else "$142.10"))

    asked = {"file": "0.pdf", "question": "What is the balance due?"}
    rows = [asked | {"answers": ["742.10"]}, asked | {"question": "What is twice that?", "answers": ["1484.20"]}]
    (question_set / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    reader.script += [from_a_page_only] * 8
    run = command("eval", question_set, "--out", tmp_path, reader_url=reader.url, reader_model="m")
    assert run.stderr.startswith("This makes at most 8 calls to the reader")
    summary = json.loads((tmp_path / "set.json").read_text())
    assert list(summary["rows"]) == ["full_page", "shrunken_to_compact", "compact", "auto"]
    assert "got 0 of 2 right where the page got 1" in summary["verdict"]
    assert "it lost 1 and gained 0, though so few" in run.stdout
    assert "1 of 2 were found in the lines" in run.stdout
    assert summary["rows"]["auto"]["coverage"] == {"mean": 1, "low": 1, "high": 1, "count": 1}

    without_reader = command("eval", question_set, "--out", tmp_path)
    assert "shows the answer for 1 of 1 questions (1 more" in without_reader.stdout
    assert "calls" not in without_reader.stderr


def test_an_answer_without_boxes_is_found_in_the_lines_in_any_usual_notation(capsys):
    lines = [("Issued 14 March 2026", 60, 100), ("Total 1,284.50", 60, 600), ("No refunds after 30 days", 60, 900)]
    graph = document_of(graph_of([("Cover", 60, 100)]), graph_of(lines)).graph
    top, middle = (0, 0, 1000, 300), (0, 500, 1000, 700)

    def places(*answers, **more):
        return places_of_answers([Example(file="a", question="?", answers=list(answers), **more)], graph)[0]

    assert [places("1284.5").are_within(*seen) for seen in ((2, [middle]), (2, [top]), (1, [middle]))] == [1, 0, 0]
    assert [places("2026-03-14; 1284.50").are_within(2, seen) for seen in ([top], [top, middle])] == [0, 1]
    assert places("Acme", "14 march 2026").are_within(2, [top])
    assert [places("284.50"), places("No"), places("1284.50", pages=[1]), places("1284.50; Cover")] == [None] * 4
    assert places("30") is None
    assert places("1284.5", pages=[3]) is None
    assert "pages 1 to 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("questions", "said"),
    [
        ([(["5"], False, False), ([], True, True)], "got 0 of 1 right where the page got 0: check the reader"),
        ([(["5"], True, True), ([], True, False)], "it also gave the page's own reply, right or wrong, to 0 of 1"),
        ([("absent", False, True)], "got 1 of 1 right where the page got 0"),
        ([(["5"], True, True), (["5"], None, True)], "though 1 of the 2 questions lack a reply"),
        ([([], None, None)], "set QCUEGRAPH_READER_URL"),
    ],
)
def test_the_verdict_keeps_accuracy_agreement_and_missing_replies_apart(questions, said):
    details = [
        {
            "answers": [] if answers == "absent" else answers,
            "is_absent": answers == "absent",
            "full_page": {RIGHT: by_page, "tokens": 100},
            "auto": {RIGHT: by_view, "tokens": 100, "covered": None},
        }
        for answers, by_page, by_view in questions
    ]
    verdict = verdict_on({"rows": ["full_page", "auto"], "details": details})
    assert said in verdict
    assert "saves nothing" in verdict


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
