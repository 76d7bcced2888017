import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from qcuegraph.pipeline.weights import load_ranker
from qcuegraph.question.request import understand
from tests.support.pages import NOTE, graph_of
from tests.support.servers import need

pytestmark = pytest.mark.slow


def test_weights_refitted_on_generated_pages_load_and_find_a_keys_value(ranker, tmp_path):
    need(module="torch")
    text = " ".join(random.Random(0).choices(ranker.lexicon.words[100:3000], k=200))
    report = {"paragraphs": [{"text": text}], "table": {"table": [["", "2019"], ["Sales", "12"]]}, "questions": []}
    (tmp_path / "reports.json").write_text(json.dumps([report]))
    arguments = [tmp_path / "reports.json", "--out", tmp_path, "--pages", "250"]
    subprocess.run([sys.executable, "-m", "training", *arguments], cwd=Path(__file__).parents[2], check=True)
    refitted, page = load_ranker(folder=tmp_path), graph_of(NOTE)
    best = refitted.rank(page, understand("What is the delivery date?")).probabilities.argmax()
    assert page.texts[best] == "14 March 2026"
    assert refitted.lexicon.words == ranker.lexicon.words
