"""Refits the classifier of requests that need the original image, to `requests/`: python -m training.needs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import safetensors.numpy

from qcuegraph.graph.boxes import Floats, Ints
from qcuegraph.pipeline.weights import NEEDS_PATH
from qcuegraph.question.appearance import NEEDS, sentence_scales
from qcuegraph.question.character_runs import BUCKETS, runs_of, words_of

CORPUS = Path(__file__).with_name("requests")
LABELS = ("content", *NEEDS)

FITS = 4  # with different seeds, whose mean is kept. One alone puts close cases on either side by chance
EPOCHS = 20
BATCH_SENTENCES = 64
LEARNING_RATE = 1.5  # at first. It falls to nothing, so that the last batches do not sway the result
DROPOUT = 0.6  # of a sentence's runs are hidden at each step, so that no need rests on one of them
INITIAL_SQUARES = 0.01  # so that a run's first step is not a full one
MAX_WEIGHT = 127  # as it is stored, in 8 bits


def read_labelled(files: Iterable[Path]) -> list[tuple[str, str]]:
    """The label and the text of each line. They are separated by a tab, and `\\n` in a text stands for a line end."""
    lines = (line.split("\t") for file in sorted(files) for line in file.read_text("utf-8").splitlines())
    return [(label, text.replace("\\n", "\n")) for label, text in lines]


def fit_needs(examples: list[tuple[str, str]]) -> dict[str, np.ndarray]:
    """A `NeedClassifier`'s arrays."""
    as_words = [(label, " ".join(words_of(text))) for label, text in examples]
    fits = [_fit(as_words, np.random.default_rng(seed)) for seed in range(FITS)]
    weights, bias = (np.mean(arrays, axis=0) for arrays in zip(*fits, strict=True))
    unit = abs(weights).max() / MAX_WEIGHT
    return {"weights": np.rint(weights / unit).astype(np.int8), "unit": np.array([unit]), "bias": bias}


def _fit(examples: list[tuple[str, str]], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the bias of each need against none, by logistic regression. Rarer runs take longer steps."""
    weights, squares = np.zeros((BUCKETS, len(LABELS))), np.full(BUCKETS, INITIAL_SQUARES)
    bias, bias_squares = np.zeros(len(LABELS)), INITIAL_SQUARES
    for rate in np.linspace(LEARNING_RATE, 0, EPOCHS, endpoint=False):
        labels, sentences = zip(*examples, *_joined_to_content(examples, random), strict=True)
        targets = np.eye(len(LABELS))[list(map(LABELS.index, labels))]
        for batch in np.array_split(random.permutation(len(labels)), len(labels) // BATCH_SENTENCES):
            buckets, inputs = _inputs([sentences[number] for number in batch], random)
            errors = _softmax(inputs @ weights[buckets] + bias) - targets[batch]
            gradients, bias_gradient = inputs.T @ errors, errors.sum(axis=0)
            squares[buckets] += (gradients**2).sum(axis=1)
            bias_squares += (bias_gradient**2).sum()
            weights[buckets] -= rate * gradients / np.sqrt(squares[buckets, None])
            bias -= rate * bias_gradient / np.sqrt(bias_squares)
    return weights[:, 1:] - weights[:, :1], bias[1:] - bias[0]


def _joined_to_content(examples: list[tuple[str, str]], random: np.random.Generator) -> list[tuple[str, str]]:
    """Each example with a request for content before or after it. Asking for content too takes no need away."""
    content = [text for label, text in examples if label == "content"]
    joined = []
    for label, text in examples:
        other = content[random.integers(len(content))]
        joined.append((label, f"{text} {other}" if random.integers(2) else f"{other} {text}"))
    return joined


def _inputs(sentences: list[str], random: np.random.Generator) -> tuple[Ints, Floats]:
    """The buckets that these sentences' runs fall in, and the classifier's (sentences, buckets) inputs."""
    runs = runs_of(sentences)
    sentence_of_run = np.repeat(np.arange(len(sentences)), runs.counts)
    is_kept = random.random(len(runs.buckets)) > DROPOUT
    buckets, columns = np.unique(runs.buckets[is_kept], return_inverse=True)
    inputs = np.zeros((len(sentences), len(buckets)))
    inputs[sentence_of_run[is_kept], columns] = 1 / (1 - DROPOUT)
    return buckets, inputs * sentence_scales(runs.counts)[:, None]


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


if __name__ == "__main__":
    safetensors.numpy.save_file(fit_needs(read_labelled(CORPUS.glob("*.tsv"))), NEEDS_PATH)
