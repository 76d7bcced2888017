import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from qcuegraph.pipeline.weights import load_ranker
from qcuegraph.question.appearance import NeedClassifier
from tests.support.needs import KEPT_APART
from tests.support.observing import understand
from tests.support.pages import NOTE, graph_of
from tests.support.servers import need
from training.needs import CORPUS, LABELS, fit_needs, read_labelled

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


def test_a_classifier_refitted_on_a_few_requests_tells_a_need_from_none():
    classifier = NeedClassifier(fit_needs(read_labelled([CORPUS / "plain.tsv"])))
    texts = ["Give me the pixel position of each stamp", "Is my scan too blurry?", "Read the total from this picture"]
    assert list(map(classifier.need_of, texts)) == ["coordinates", "page_look", None]


def test_the_requests_that_measure_the_classifier_are_not_among_those_it_is_fitted_on():
    fitted, kept_apart = (read_labelled(folder.glob("*.tsv")) for folder in (CORPUS, KEPT_APART))
    assert {label for label, _ in fitted} == set(LABELS)
    assert not {text.lower() for _, text in fitted} & {text.lower() for _, text in kept_apart}
