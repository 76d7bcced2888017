"""How well and how quickly requests are understood: whether they need the original image, and what they ask for."""

from benchmarks.timing import median, ms
from qcuegraph.pipeline.weights import need_classifier
from tests.support.needs import KEPT_APART, SETS, errors_on
from tests.support.requests import errors_of_parser
from training.needs import read_labelled


def run(_):
    for name in SETS:
        misses, false_alarms = (f"{errors.wrong} of {errors.total}" for errors in errors_on(name))
        yield f"{name}: needs missed; false alarms", f"{misses}; {false_alarms}", ""
    for name, errors in errors_of_parser().items():
        yield name, f"{errors.wrong} of {errors.total}", ""
    need_of = need_classifier().need_of
    texts = [text for _, text in read_labelled([KEPT_APART / "varied.tsv"]) if not need_of(text)]
    yield "judging a question", ms(median(need_of, [text for text in texts if len(text) < 100])), ""
    everything = "\n".join(texts)
    yield f"judging {len(everything) // 1000} thousand characters", ms(median(need_of, [everything] * 9)), ""
