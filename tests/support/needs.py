"""How often the classifier of needs errs on model-labelled requests that were written apart from its corpus."""

from pathlib import Path
from typing import NamedTuple

from qcuegraph.pipeline.weights import need_classifier
from training.needs import read_labelled

KEPT_APART = Path(__file__).parents[1] / "question" / "kept_apart"


class Errors(NamedTuple):
    wrong: int
    total: int

    @property
    def share(self):
        return self.wrong / self.total


def errors_on(name):
    """The misses and the false alarms. Any need keeps the original, so which one was found does not matter."""
    examples, need_of = read_labelled([KEPT_APART / f"{name}.tsv"]), need_classifier().need_of
    missed = [need_of(text) is None for label, text in examples if label != "content"]
    alarmed = [need_of(text) is not None for label, text in examples if label == "content"]
    return Errors(sum(missed), len(missed)), Errors(sum(alarmed), len(alarmed))
