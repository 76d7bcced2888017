"""Fits the ranker's network to samples, with PyTorch."""

import numpy as np

from qcuegraph.ranking import features, network
from qcuegraph.ranking.line_features import MESSAGE_PATHS
from training.optimising import Array, initial_weights, optimise
from training.samples import Sample

WIDTH = 40  # of the hidden layers; scoring time grows with its square
BATCH_SAMPLES = 64
EPOCHS = 5
LEARNING_RATE = 6e-3
WRITTEN_REPEATS = 2  # times in an epoch that a written page's sample is seen. A generated page's is seen once
INPUT_DROPOUT = 0.1  # no single feature is as dependable on real pages as on generated ones
MEANING_DROPOUT = 0.75  # of samples are seen without their vectors, which could otherwise be learned by heart
SMOOTHING = 0.02  # share of each target spread over the whole page, for the same reason
ANY_LINE_SHARE = 0.5  # of the loss is for finding any line that holds the answer, and the rest for its whole place
_IMPOSSIBLE = -1e4  # a log probability. Minus infinity would spoil the gradients


def fit_ranker(samples: list[Sample]) -> dict[str, np.ndarray]:
    """The network's weights, with the names of their features."""
    import torch

    weights = initial_weights(
        line=(len(features.LINE_FEATURES), WIDTH),
        match=(len(features.MATCH_FEATURES), WIDTH),
        question=(len(features.QUESTION_FEATURES), 2 * WIDTH),
        neighbours=(len(MESSAGE_PATHS) * WIDTH, WIDTH),
        out=(WIDTH,),
        skip=(WIDTH,),
    )
    scale_of_one, no_shift = torch.ones(WIDTH), torch.zeros(WIDTH)
    weights |= {"bias": torch.zeros(WIDTH), "question_bias": torch.cat([scale_of_one, no_shift])}

    random = np.random.default_rng(0)
    epoch = [sample for sample in samples for _ in range(WRITTEN_REPEATS if sample.name else 1)]
    batches = [
        [epoch[number] for number in chosen]
        for _ in range(EPOCHS)
        for chosen in np.array_split(random.permutation(len(epoch)), len(epoch) // BATCH_SAMPLES)
    ]
    fitted = optimise(weights, batches, lambda batch: _loss(_logits(weights, batch, random), batch), LEARNING_RATE)
    return fitted | features.stored_names()


def _logits(weights: dict[str, Array], batch: list[Sample], random: np.random.Generator) -> Array:
    """The network's logits for the lines of all the samples, end to end, as if they were one page."""
    import torch

    line_counts = _line_counts(batch)
    first_lines = np.cumsum(line_counts) - line_counts
    sample_of_line = torch.from_numpy(np.repeat(np.arange(len(batch)), line_counts))

    has_meaning = random.random((len(batch), 1)) > MEANING_DROPOUT

    def with_dropout(arrays: list[np.ndarray], meanings: list[slice]) -> Array:
        """A feature that is dropped is dropped for all the lines of a sample."""
        kept = (random.random((len(batch), arrays[0].shape[1])) > INPUT_DROPOUT) / (1 - INPUT_DROPOUT)
        for meaning in meanings:
            kept[:, meaning] *= has_meaning
        return torch.from_numpy(np.concatenate(arrays)).float() * torch.from_numpy(kept).float()[sample_of_line]

    question_features = torch.from_numpy(np.stack([sample.question_features for sample in batch]))
    question_features[:, features.MEANING] *= torch.from_numpy(has_meaning)
    questions = network.embed_question(weights, question_features)[sample_of_line]
    lines = network.embed_lines(
        weights,
        with_dropout([sample.line_features for sample in batch], [features.LINE_MEANING, features.LABEL_MEANING]),
    )
    states = network.join(weights, lines, questions, with_dropout([sample.match_features for sample in batch], []))
    senders = np.concatenate([sample.message_senders + first for sample, first in zip(batch, first_lines, strict=True)])
    return network.score_lines(weights, states, states[torch.from_numpy(senders)])


def _loss(logits: Array, batch: list[Sample]) -> Array:
    """Arrays here have a row for each sample, padded to the longest page."""
    import torch

    line_counts = _line_counts(batch)
    is_line = np.arange(line_counts.max()) < line_counts[:, None]
    targets, holds_answer = SMOOTHING * is_line / line_counts[:, None], np.zeros_like(is_line)
    for row, sample in enumerate(batch):
        targets[row, sample.place] += (1 - ANY_LINE_SHARE) / len(sample.place)
        holds_answer[row, sample.place + sample.repeats] = True
    padded = torch.full(is_line.shape, _IMPOSSIBLE).masked_scatter(torch.from_numpy(is_line), logits)
    log_probabilities = padded.log_softmax(dim=1)
    whole_place = (log_probabilities * torch.from_numpy(targets).float()).sum(dim=1)
    any_line = log_probabilities.masked_fill(torch.from_numpy(~holds_answer), _IMPOSSIBLE).logsumexp(dim=1)
    return -(whole_place + ANY_LINE_SHARE * any_line).mean()


def _line_counts(batch: list[Sample]) -> np.ndarray:
    return np.array([len(sample.line_features) for sample in batch])
