import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from qcuegraph.pipeline.weights import confidence, load_ranker, request_parser
from qcuegraph.question.appearance import NeedClassifier
from qcuegraph.ranking.request_ranking import rank_request
from qcuegraph.selection.focus import choose_whole_things
from tests.support import requests
from tests.support.needs import KEPT_APART
from tests.support.pages import NOTE, graph_of
from tests.support.servers import need
from training import fit_parser
from training.fit_parser import read_requests
from training.needs import CORPUS, LABELS, fit_needs, read_labelled

pytestmark = pytest.mark.slow


def test_weights_refitted_on_a_little_of_the_corpus_load_and_find_a_keys_value(ranker, tmp_path):
    need(module="torch")
    need(program="chromium")
    text = " ".join(random.Random(0).choices(ranker.lexicon.words[100:3000], k=200))
    report = {"paragraphs": [{"text": text}], "table": {"table": [["", "2019"], ["Sales", "12"]]}, "questions": []}
    (tmp_path / "reports.json").write_text(json.dumps([report]))
    arguments = [
        tmp_path / "reports.json",
        "--out",
        tmp_path,
        "--cache",
        tmp_path / "drawn",
        "--pages",
        "150",
        "--trial",
    ]
    subprocess.run([sys.executable, "-m", "training", *arguments], cwd=Path(__file__).parents[2], check=True)

    page, refitted = graph_of(NOTE), load_ranker(folder=tmp_path)
    questions = "What is the delivery date?", "What is the passport number of the driver?"
    found, absent = (rank_request(refitted, page, request_parser(tmp_path).understand(each)) for each in questions)
    assert page.texts[found.by_field[0].best_line] == "14 March 2026"
    sure, unsure = (
        confidence(tmp_path).judged(each, choose_whole_things(each)).probability for each in (found, absent)
    )
    assert sure > unsure


def test_the_requests_that_measure_the_parser_are_not_among_those_it_is_fitted_on():
    fitted = read_requests(fit_parser.CORPUS.glob("*.tsv")) + fit_parser.written_requests()
    kept_apart = {request.text.lower() for request in read_requests([requests.KEPT_APART])}
    assert not {request.text.lower() for request in fitted} & kept_apart


def test_a_classifier_refitted_on_a_few_requests_tells_a_need_from_none():
    classifier = NeedClassifier(fit_needs(read_labelled([CORPUS / "plain.tsv"])))
    texts = ["Give me the pixel position of each stamp", "Is my scan too blurry?", "Read the total from this picture"]
    assert list(map(classifier.need_of, texts)) == ["coordinates", "page_look", None]


def test_the_requests_that_measure_the_classifier_are_not_among_those_it_is_fitted_on():
    fitted, kept_apart = (read_labelled(folder.glob("*.tsv")) for folder in (CORPUS, KEPT_APART))
    assert {label for label, _ in fitted} == set(LABELS)
    assert not {text.lower() for _, text in fitted} & {text.lower() for _, text in kept_apart}
