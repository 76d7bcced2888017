"""Fits the two chances of `ranking.term_weights`."""

from collections.abc import Iterable

import numpy as np

from qcuegraph.question.lexicon import DIMENSIONS, UNKNOWN_WORD, Lexicon
from qcuegraph.ranking.line_features import prepare
from qcuegraph.ranking.term_matches import SAID, match_terms, with_compounds_split
from qcuegraph.ranking.term_weights import PAIR_BUCKETS, TRAITS, pairs_of, traits_of
from training.optimising import Array, optimise
from training.samples import LabelledPage

STEPS = 300
LEARNING_RATE = 0.1
# How strongly weights are held to zero. A word seen only a few times takes its chances from words of like meaning.
PENALTIES = {"word": 2.0, "pair": 2.0, "meaning": 2.0}


def fit_term_weights(pages: Iterable[LabelledPage], lexicon: Lexicon) -> dict[str, np.ndarray]:
    """The arrays of a `TermWeigher`."""
    import torch

    rows, pairs = list[int](), list[int]()
    traits, outcomes = [], []  # the last has, for each term, whether it is said and whether the answer is absent
    for labelled in pages:
        prepared = prepare(labelled.page, lexicon)
        for field, is_absent in ((each.field, not each.place) for each in labelled.fields if each.field.terms):
            field = with_compounds_split(field, lexicon)
            own_rows = lexicon.rows(field.words)
            rows += own_rows
            pairs += pairs_of(own_rows)
            traits.append(traits_of(field, own_rows))
            are_said = match_terms(labelled.page, prepared, field, own_rows)[SAID].max(axis=1)
            outcomes += [(is_said, is_absent) for is_said in are_said.tolist()]

    vectors, all_traits = torch.from_numpy(lexicon.vectors(lexicon.words)), torch.from_numpy(np.concatenate(traits))
    term_rows, term_pairs, targets = torch.tensor(rows), torch.tensor(pairs), torch.tensor(outcomes)
    counts = 1 - targets.flip(dims=[1])  # each chance is among the terms for which the other outcome is false
    shapes = {"word": len(vectors), "pair": PAIR_BUCKETS, "meaning": DIMENSIONS, "trait": len(TRAITS)}
    weights = {name: torch.zeros(length, 2) for name, length in shapes.items()}

    def by_word() -> Array:
        return (weights["word"] + vectors @ weights["meaning"]) * (torch.arange(len(vectors)) != UNKNOWN_WORD)[:, None]

    def loss(_: int) -> Array:
        logits = by_word()[term_rows] + weights["pair"][term_pairs] + all_traits @ weights["trait"]
        misfit = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, counts, reduction="sum")
        return misfit + sum(penalty * weights[name].square().sum() for name, penalty in PENALTIES.items())

    fitted = optimise(weights, range(STEPS), loss, LEARNING_RATE, weight_decay=0)
    large = {"log_odds_by_word": by_word().detach().numpy(), "log_odds_by_pair": fitted["pair"]}
    return {name: array.astype(np.float16) for name, array in large.items()} | {"log_odds_by_trait": fitted["trait"]}
