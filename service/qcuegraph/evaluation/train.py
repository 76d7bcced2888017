"""`qcuegraph train`: the paper's utility refinement, on a user's own questions. Needs the `train` extra."""

import random
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from qcuegraph.errors import InvalidRequest, MissingExtra
from qcuegraph.evaluation.dataset import load_by_document
from qcuegraph.evaluation.harness import Case, Harness, announce_calls, open_harness, with_progress, with_selection
from qcuegraph.evaluation.measures import ANLS_FLOOR, anls, holds_answer
from qcuegraph.ranking import features
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.ranking.user_scorer import LOG_ODDS, UserScorer, candidates
from qcuegraph.selection.compose import compose
from qcuegraph.selection.evidence import Selection
from qcuegraph.selection.expand import expand

TREES, DEPTH = 100, 3
CANDIDATES_FOR_READER = 5  # for each question; every one is a call
HELD_OUT_SHARE = 0.3  # of the documents
MIN_DOCUMENTS = 4

# Cautious, since a user may have only a few dozen questions.
_BOOSTING = {
    "objective": "binary",
    "max_depth": DEPTH,
    "learning_rate": 0.06,
    "lambda_l2": 10,
    "min_data_in_leaf": 8,
    "feature_fraction": 0.5,
    "use_missing": False,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class LabelledQuestion:
    """The ranker's best lines for one question, and which of them are right."""

    file: str
    inputs: np.ndarray  # (candidates, INPUTS)
    labels: dict[str, list[bool]]  # by kind of label. A kind may cover only the first candidates

    def inputs_for(self, kind: str) -> np.ndarray:
        """The inputs of the candidates that have this kind of label."""
        return self.inputs[: len(self.labels[kind])]


async def train(folder: Path, out: Path) -> str:
    """Writes a scorer to `out`, and returns a table of how it does on documents that were held out."""
    if not find_spec("lightgbm"):
        raise MissingExtra.named("train", "Fitting a scorer")
    async with open_harness(out, scorer_path=None) as harness:
        examples = load_by_document(folder)
        if harness.has_reader:
            count = sum(bool(example.answers) for example in examples)
            announce_calls(count * CANDIDATES_FOR_READER, f"{count} questions")
        cases = [case for case in await harness.cases(folder, examples) if case.example.answers]
        labelled = [await _label(harness, case) for case in with_progress(cases, "Labelling")]
    questions = [question for question in labelled if question]
    files = sorted({question.file for question in questions})
    if len(files) < MIN_DOCUMENTS:
        raise InvalidRequest(
            f"Training needs questions with answers on at least {MIN_DOCUMENTS} documents that have text."
        )
    kinds = list(questions[0].labels)
    table = _compare_on_held_out(questions, files, kinds)
    path, best_kind = out / "scorer.safetensors", kinds[-1]  # the reader's own, where there is a reader
    safetensors.numpy.save_file(fit_trees(questions, best_kind), path)
    return (
        f"{table}\n\nFitted on {best_kind} of all {len(files)} documents. If it gains, set QCUEGRAPH_SCORER_PATH={path}"
    )


def fit_trees(questions: list[LabelledQuestion], kind: str) -> dict[str, np.ndarray]:
    """The arrays of a `UserScorer`. Its trees correct the ranker's log odds, so with little data they change little."""
    import lightgbm

    inputs = np.concatenate([question.inputs_for(kind) for question in questions])
    labels = np.concatenate([question.labels[kind] for question in questions]).astype(np.float32)
    model = lightgbm.train(_BOOSTING, lightgbm.Dataset(inputs, labels, init_score=inputs[:, LOG_ODDS]), TREES)
    return as_arrays([tree["tree_structure"] for tree in model.dump_model()["tree_info"]])


def as_arrays(trees: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """LightGBM's trees as a `UserScorer` stores them. A leaf above the full depth is repeated down to it."""
    fork_count = 2**DEPTH - 1
    inputs, thresholds = np.zeros((len(trees), fork_count), np.int32), np.zeros((len(trees), fork_count))
    leaves = np.zeros((len(trees), fork_count + 1))
    for row, tree in enumerate(trees):
        breadth_first = [tree]
        for fork in range(fork_count):
            branch = breadth_first[fork]
            inputs[row, fork], thresholds[row, fork] = branch.get("split_feature", 0), branch.get("threshold", 0)
            breadth_first += [branch.get("left_child", branch), branch.get("right_child", branch)]
        leaves[row] = [leaf["leaf_value"] for leaf in breadth_first[fork_count:]]
    return {"inputs": inputs, "thresholds": thresholds, "leaves": leaves, **features.stored_names()}


async def _label(harness: Harness, case: Case) -> LabelledQuestion | None:
    """None for a page without text."""
    example = case.example
    evidence_page = example.pages[0] if example.pages else None
    observation = await harness.look(case, gate=False, branch="text", page=evidence_page)
    page = observation.page
    if not len(page):
        return None
    lines = harness.service.observer.ranker.rank(page, observation.request.whole)
    best = candidates(lines.probabilities, lines.matches, lines.prepared)
    ranking = RequestRanking.of(observation.request, [lines])
    each_alone = [compose(ranking, [group]) for group in expand(ranking, best.nodes.tolist())]
    texts = [[page.texts[node] for node in sorted(evidence.roles)] for evidence in each_alone]
    labels = {"answer presence": [holds_answer(each, example.answers) for each in texts]}
    if harness.has_reader:
        labels["reader answers"] = []
        for evidence in each_alone[:CANDIDATES_FOR_READER]:
            selection = Selection(observation.selection.pages, evidence, observation.selection.reason)
            reply = await harness.answer_from(with_selection(observation, selection, "packed", None), example.question)
            labels["reader answers"].append(anls(reply, example.answers) >= ANLS_FLOOR)
    return LabelledQuestion(example.file, best.inputs, labels)


def _compare_on_held_out(questions: list[LabelledQuestion], files: list[str], kinds: list[str]) -> str:
    """A table of the shipped ranker, and of trees fitted on each kind of label, judged by each kind."""
    held_out = random.Random(0).sample(files, max(1, round(HELD_OUT_SHARE * len(files))))
    fitting = [question for question in questions if question.file not in held_out]
    testing = [question for question in questions if question.file in held_out]
    scorers: dict[str, UserScorer | None] = {"the shipped ranker": None}
    scorers |= {f"fitted on {kind}": UserScorer(fit_trees(fitting, kind)) for kind in kinds}
    lines = [
        f"How often the best candidate is right, on {len(testing)} questions about {len(held_out)} held-out documents:",
        "",
        f"| Scorer | {' | '.join(f'by {kind}' for kind in kinds)} |",
        "| --- " * (1 + len(kinds)) + "|",
    ]
    for name, scorer in scorers.items():
        shares = [f"{_share_right_first(scorer, testing, kind):.3f}" for kind in kinds]
        lines.append(f"| {name} | {' | '.join(shares)} |")
    return "\n".join(lines)


def _share_right_first(scorer: UserScorer | None, questions: list[LabelledQuestion], kind: str) -> float:
    right = 0
    for question in questions:
        inputs = question.inputs_for(kind)
        log_odds = inputs[:, LOG_ODDS] + (scorer.corrections(inputs) if scorer else 0)
        right += question.labels[kind][int(np.argmax(log_odds))]
    return right / len(questions)
