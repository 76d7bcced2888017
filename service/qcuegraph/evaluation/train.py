"""`qcuegraph train`: the paper's utility refinement, on a user's own questions. Needs the `train` extra."""

import random
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from qcuegraph.errors import InvalidRequest, MissingExtra
from qcuegraph.evaluation.bench import Bench, Case, open_bench, progress, showing
from qcuegraph.evaluation.metrics import ANLS_FLOOR, anls, holds_answer
from qcuegraph.selection import auto
from qcuegraph.selection.refinement import INPUTS, Refinement, candidates

TREES, DEPTH = 60, 3
READ_CANDIDATES = 5  # for each question; every one is a call to the reader
HELD_OUT = 0.3  # of the documents
MIN_DOCUMENTS = 4


@dataclass(frozen=True)
class Labelled:
    file: str
    inputs: np.ndarray  # (candidates, INPUTS)
    labels: dict[str, list[bool]]  # by kind, for the first so many candidates


async def train(folder: Path, out: Path) -> str:
    if not find_spec("lightgbm"):
        raise MissingExtra.named("train", "Fitting a scorer")
    async with open_bench(out, scorer_path=None) as bench:
        cases = [case for case in await bench.cases(folder) if case.example.answers]
        labelled = [each for case in progress(cases, "Labelling") if (each := await _label(bench, case))]
    files = sorted({each.file for each in labelled})
    if len(files) < MIN_DOCUMENTS:
        raise InvalidRequest(
            f"Training needs questions with answers on at least {MIN_DOCUMENTS} documents that have text."
        )
    held_out = random.Random(0).sample(files, max(1, round(HELD_OUT * len(files))))
    fitting, testing = ([each for each in labelled if (each.file in held_out) == side] for side in (False, True))
    kinds = list(labelled[0].labels)
    scorers = {"the shipped ranker": None} | {
        f"fitted on {kind}": Refinement(fit_trees(fitting, kind)) for kind in kinds
    }
    lines = [
        f"How often the best candidate is right, on {len(testing)} questions about {len(held_out)} held-out documents:",
        "",
        f"| Scorer | {' | '.join(f'by {kind}' for kind in kinds)} |",
        "| --- " * (1 + len(kinds)) + "|",
        *(
            f"| {name} | {' | '.join(f'{_first_is_right(scorer, testing, kind):.3f}' for kind in kinds)} |"
            for name, scorer in scorers.items()
        ),
    ]
    path = out / "scorer.safetensors"
    safetensors.numpy.save_file(fit_trees(labelled, kinds[-1]), path)
    return "\n".join(
        [
            *lines,
            "",
            f"Fitted on {kinds[-1]} of all {len(files)} documents. If it gains, set QCUEGRAPH_SCORER_PATH={path}",
        ]
    )


async def _label(bench: Bench, case: Case) -> Labelled | None:
    example = case.example
    look = await bench.look(case, gate=False, branch="text", page=example.pages[0] or None if example.pages else None)
    page = look.page
    if not len(page):
        return None
    ranking = bench.service.observer.ranker.rank(page, look.question)
    nodes, inputs = candidates(ranking.chances, ranking.features, ranking.layout)
    views = [auto.compose(page, ranking, [group], None) for group in auto.expand(page, ranking, nodes.tolist())]
    labels = {
        "answer presence": [
            holds_answer([page.texts[node] for node in sorted(view.roles)], example.answers) for view in views
        ]
    }
    if bench.has_reader:
        replies = [
            await bench.read(showing(look, view, "packed", None), example.question) for view in views[:READ_CANDIDATES]
        ]
        labels["reader answers"] = [anls(reply, example.answers) >= ANLS_FLOOR for reply in replies]
    return Labelled(example.file, inputs, labels)


def fit_trees(labelled: list[Labelled], kind: str) -> dict[str, np.ndarray]:
    """Trees that correct the ranker's log odds, so that with little data they change little."""
    import lightgbm

    inputs = np.concatenate([each.inputs[: len(each.labels[kind])] for each in labelled])
    labels = np.concatenate([each.labels[kind] for each in labelled]).astype(np.float32)
    options = {"objective": "binary", "max_depth": DEPTH, "learning_rate": 0.06, "lambda_l2": 10, "min_data_in_leaf": 8}
    options |= {"feature_fraction": 0.5, "use_missing": False, "deterministic": True, "num_threads": 1, "verbose": -1}
    model = lightgbm.train(options, lightgbm.Dataset(inputs, labels, init_score=inputs[:, 0]), TREES)
    return as_arrays([tree["tree_structure"] for tree in model.dump_model()["tree_info"]])


def as_arrays(trees: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """LightGBM's trees, each filled out to the full depth."""
    forks = 2**DEPTH - 1
    inputs, thresholds = np.zeros((len(trees), forks), np.int32), np.zeros((len(trees), forks))
    leaves = np.zeros((len(trees), forks + 1))
    for row, tree in enumerate(trees):
        nodes = [tree]
        for at in range(forks):
            node = nodes[at]
            inputs[row, at], thresholds[row, at] = node.get("split_feature", 0), node.get("threshold", 0)
            nodes += [node.get("left_child", node), node.get("right_child", node)]
        leaves[row] = [node["leaf_value"] for node in nodes[forks:]]
    return {"shape": np.array([INPUTS]), "inputs": inputs, "thresholds": thresholds, "leaves": leaves}


def _first_is_right(scorer: Refinement | None, testing: list[Labelled], kind: str) -> float:
    right = 0
    for each in testing:
        inputs = each.inputs[: len(each.labels[kind])]
        right += each.labels[kind][int(np.argmax(inputs[:, 0] + (scorer.offsets(inputs) if scorer else 0)))]
    return right / len(testing)
