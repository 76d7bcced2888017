"""Fits the confidence to whether views were complete, on pages that their ranker was not fitted on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qcuegraph.evaluation.measures import covers
from qcuegraph.graph.page import Page, build_page
from qcuegraph.question.parser import RequestParser
from qcuegraph.ranking.ranker import Ranker
from qcuegraph.ranking.request_ranking import rank_request
from qcuegraph.selection.compose import choose_lines, compose
from qcuegraph.selection.confidence import log_odds_of
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.selection.facts import FACTS, facts_of
from qcuegraph.selection.focus import choose_whole_things
from training.drawing import DrawnDocument, WrittenQuestion
from training.optimising import Array, initial_weights, optimise

WIDTH = 32
STEPS = 500
LEARNING_RATE = 0.02
PENALTY = 5e-5  # on the squares of the hidden layer's weights. Higher makes the network more nearly linear
LEAN_WEIGHT = 0.15  # of a view of a few lines, as a tight cap makes, beside 1 for one of whole things
MAX_LEAN_GROUPS = 5  # of lines in such a view. A document's questions take each number from 1 to this in turn


@dataclass(frozen=True, slots=True)
class Outcome:
    """One view of one question."""

    facts: np.ndarray  # (fields, FACTS)
    is_complete: bool
    weight: float


def outcomes_of(documents: Iterable[DrawnDocument], parser: RequestParser, ranker: Ranker) -> Iterator[Outcome]:
    for document in documents:
        page = build_page(document.page)
        for number, question in enumerate(document.questions if len(page) else []):
            ranking = rank_request(ranker, page, parser.understand(question.text))
            lean_groups = choose_lines(ranking).groups[: 1 + number % MAX_LEAN_GROUPS]
            for weight, evidence in (1, choose_whole_things(ranking)), (LEAN_WEIGHT, compose(ranking, lean_groups)):
                is_complete = _is_complete(page, evidence, question)
                yield Outcome(facts_of(ranking, evidence), is_complete, weight)


def fit_confidence(outcomes: list[Outcome]) -> dict[str, np.ndarray]:
    """A `Confidence`'s weights. A view is complete if each of its fields is, so their probabilities are multiplied."""
    import torch

    facts = torch.from_numpy(np.concatenate([outcome.facts for outcome in outcomes]))
    outcome_of_field = torch.tensor([number for number, outcome in enumerate(outcomes) for _ in outcome.facts])
    targets = torch.tensor([float(outcome.is_complete) for outcome in outcomes])
    shares = torch.tensor([outcome.weight for outcome in outcomes])
    scaling = {"mean": facts.mean(dim=0), "spread": facts.std(dim=0).clamp(min=0.1)}
    weights = initial_weights(hidden=(len(FACTS), WIDTH), out=(WIDTH,), skip=(len(FACTS),))
    weights |= {"hidden_bias": torch.zeros(WIDTH), "bias": torch.zeros(1)}

    signs = torch.tensor(list(FACTS.values()))

    def with_signs() -> dict[str, Array]:
        """The weights with the signs that FACTS asks for, so that the network behaves on pages unlike these too."""
        hidden = torch.where(signs[:, None] == 0, weights["hidden"], signs[:, None] * weights["hidden"].abs())
        skip = torch.where(signs == 0, weights["skip"], signs * weights["skip"].abs())
        return weights | {"hidden": hidden, "skip": skip, "out": weights["out"].abs()}

    def loss(_: int) -> Array:
        by_field = torch.nn.functional.logsigmoid(log_odds_of(with_signs() | scaling, facts))
        probabilities = torch.zeros(len(outcomes)).index_add(0, outcome_of_field, by_field).exp()
        misfit = torch.nn.functional.binary_cross_entropy(probabilities, targets, shares / shares.mean())
        return misfit + PENALTY * sum(weights[name].square().sum() for name in ("hidden", "out", "skip"))

    optimise(weights, range(STEPS), loss, LEARNING_RATE, weight_decay=0)
    return {name: array.detach().numpy() for name, array in (with_signs() | scaling).items()}


def _is_complete(page: Page, evidence: TextEvidence, question: WrittenQuestion) -> bool:
    """A value that is printed twice may be shown at either place."""
    regions = [page.frame.box_on_page(cutting.box) for cutting in evidence.cuttings]
    needed = [box for place in question.values + question.context for box in place]
    is_repeat_enough = not question.context
    return bool(needed) and covers(regions, [needed, *(question.repeats if is_repeat_enough else [])])
