"""How often the classifier of needs errs on model-labelled requests that were written apart from its corpus."""

import json
from pathlib import Path
from typing import NamedTuple

from qcuegraph.pipeline.weights import need_classifier
from qcuegraph.question.definitions import need_of_definition
from training.needs import read_labelled

KEPT_APART = Path(__file__).parents[1] / "question" / "kept_apart"
SETS = ["varied", "applications", "definitions"]  # the last are schemas and tools, as JSON


class Errors(NamedTuple):
    wrong: int
    total: int

    @property
    def share(self):
        return self.wrong / self.total


def need_of_json(text):
    return need_of_definition(json.loads(text), need_classifier())


def errors_on(name):
    """The misses and the false alarms. Any need keeps the original, so which one was found does not matter."""
    examples = read_labelled([KEPT_APART / f"{name}.tsv"])
    need_of = need_of_json if name == "definitions" else need_classifier().need_of
    missed = [need_of(text) is None for label, text in examples if label != "content"]
    alarmed = [need_of(text) is not None for label, text in examples if label == "content"]
    return Errors(sum(missed), len(missed)), Errors(sum(alarmed), len(alarmed))
