"""The fuzzer's first inputs, and those that have failed. `python -m tests.fuzz` goes on from here."""

import json
from random import Random

import pytest

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation.dataset import load_examples
from qcuegraph.graph.codec import FORMAT, CorruptGraph
from qcuegraph.graph.document import Graph
from tests.fuzz import targets

SEEDS = {
    targets.dialects: [*range(100), 222566],
    targets.large_bodies: range(500),
    targets.lines: range(30),
    targets.graph_bytes: [*range(100), 924, 1633, 11838, 27754, 67192],
    targets.question_sets: range(410),
    targets.schemas_and_replies: range(200),
    targets.requests_to_see_more: range(40),
    targets.relayed_replies: range(500),
}


@pytest.mark.parametrize("target", targets.TARGETS)
def test_a_parser_refuses_or_handles_what_it_is_given(target):
    for seed in SEEDS[target]:
        print("seed", seed)
        target(Random(seed))


def test_a_tag_followed_by_zeros_is_a_damaged_graph():
    with pytest.raises(CorruptGraph):
        Graph("id", b"QCG" + bytes([FORMAT]) + bytes(4))


@pytest.mark.parametrize(
    "fault",
    [
        {"places": [[]]},
        {"places": [[[30, 2, 1, 40]]]},
        {"places": [[[1, 2, float("nan"), 40]]]},
        {"file": "a" * 300},
    ],
)
def test_a_row_that_would_be_scored_wrongly_is_refused_with_its_line(tmp_path, fault):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "a.png").touch()
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, [targets.EXAMPLE, targets.EXAMPLE | fault])))
    with pytest.raises(InvalidRequest, match="line 2"):
        load_examples(tmp_path)
