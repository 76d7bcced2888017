"""Fits the chance that a page which answers a question says each of its terms."""

from collections.abc import Iterable

import numpy as np

from qcuegraph.question.lexicon import DIMENSIONS, UNKNOWN_WORD, Lexicon
from qcuegraph.ranking.line_features import prepare
from qcuegraph.ranking.term_chances import TRAITS, traits_of
from qcuegraph.ranking.term_matches import SAID, match_terms
from training.optimising import Array, optimise
from training.samples import LabelledPage

STEPS = 400
LEARNING_RATE = 0.1
# How strongly weights are held to zero. A word seen only a few times takes its chance from words of like meaning.
WORD_PENALTY, MEANING_PENALTY = 1.0, 1.0


def fit_term_chances(pages: Iterable[LabelledPage], lexicon: Lexicon) -> dict[str, np.ndarray]:
    """The arrays of a `TermChances`."""
    import torch

    all_rows, all_traits, are_said = [], [], []
    for labelled in pages:
        prepared = prepare(labelled.page, lexicon)
        for field in (each.field for each in labelled.fields if each.place and each.field.terms):
            rows = lexicon.rows(field.words)
            all_rows += rows
            all_traits += [traits_of(term, row, len(rows)) for term, row in zip(field.terms, rows, strict=True)]
            are_said += match_terms(labelled.page, prepared, field, rows)[SAID].max(axis=1).tolist()

    vectors = torch.from_numpy(lexicon.vectors(lexicon.words))
    term_rows, traits, targets = torch.tensor(all_rows), torch.tensor(all_traits).float(), torch.tensor(are_said)
    weights = {"word": torch.zeros(len(vectors)), "meaning": torch.zeros(DIMENSIONS), "trait": torch.zeros(len(TRAITS))}

    def by_word() -> Array:
        return (weights["word"] + vectors @ weights["meaning"]) * (torch.arange(len(vectors)) != UNKNOWN_WORD)

    def loss(_: int) -> Array:
        logits = by_word()[term_rows] + traits @ weights["trait"]
        misfit = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        return (
            misfit + WORD_PENALTY * weights["word"].square().sum() + MEANING_PENALTY * weights["meaning"].square().sum()
        )

    fitted = optimise(weights, range(STEPS), loss, LEARNING_RATE, weight_decay=0)
    return {"chance_by_word": by_word().detach().numpy().astype(np.float16), "chance_by_trait": fitted["trait"]}
