"""`python -m training.letters FOLDER...` fits the layers on lines drawn in the fonts under these folders."""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
import safetensors.numpy

from qcuegraph.extraction.ocr_networks import UNREAD_HEAD_LAYERS, UNREAD_HEAD_PATH
from training.letters.samples import EITHER, Sample, samples
from training.letters.strips import font_families
from training.letters.texts import any_line, line_with_a_name
from training.optimising import Array, initial_weights, optimise

LINES_BY_SEED = [(any_line, 46_000), (any_line, 46_000), (line_with_a_name, 5000), (line_with_a_name, 5000)]
WIDTHS, REACHES = (96, 48, 1), (1, 5, 1)  # of each layer: its channels, and the positions that it looks at
EPOCHS, BATCH_LINES, LEARNING_RATE = 6, 48, 4e-3
DROPOUT, WEIGHT_DECAY = 0.15, 0.15
GAP_POSITIONS = 2  # between the lines of a batch, which are laid end to end


def fit(lines: list[Sample]) -> dict[str, np.ndarray]:
    """The layers' weights, as ONNX convolutions take them."""
    import torch
    from torch.nn import functional

    some = np.concatenate([line.states for line in lines[:2000]]).astype(np.float32)
    mean, spread = some.mean(axis=0), some.std(axis=0) + 1e-3
    shapes: dict[str, tuple[int, ...]] = {}
    for layer, inputs, width, reach in zip(UNREAD_HEAD_LAYERS, (len(mean), *WIDTHS), WIDTHS, REACHES, strict=False):
        shapes |= {f"{layer}.w": (inputs * reach, width), f"{layer}.b": (width,)}
    weights = initial_weights(**shapes)

    def loss_of(batch: np.ndarray) -> Array:
        gap = np.zeros((GAP_POSITIONS, len(mean)), np.float16)
        states = np.concatenate([part for line in batch for part in (lines[line].states, gap)])
        labels = np.concatenate([np.append(lines[line].labels, [EITHER] * GAP_POSITIONS) for line in batch])
        is_line = torch.from_numpy(states[:, :8].any(axis=1, keepdims=True))
        values = (torch.from_numpy(states).float() - torch.from_numpy(mean)) / torch.from_numpy(spread)
        for layer, reach in zip(UNREAD_HEAD_LAYERS, REACHES, strict=True):
            if layer != UNREAD_HEAD_LAYERS[0]:
                values = functional.dropout(values.relu(), DROPOUT) * is_line
            nearby = [values.roll(reach // 2 - step, 0) for step in range(reach)]
            values = (torch.cat(nearby, 1) if reach > 1 else values) @ weights[f"{layer}.w"] + weights[f"{layer}.b"]
        targets = torch.from_numpy(labels).float()
        return functional.binary_cross_entropy_with_logits(values[targets != EITHER, 0], targets[targets != EITHER])

    random = np.random.default_rng(0)
    orders = [random.permutation(len(lines)) for _ in range(EPOCHS)]
    batches = [batch for order in orders for batch in np.array_split(order, len(lines) // BATCH_LINES)]
    fitted = optimise(weights, batches, loss_of, LEARNING_RATE, WEIGHT_DECAY)

    first = UNREAD_HEAD_LAYERS[0]  # takes in the scaling of its inputs
    fitted[f"{first}.w"] = fitted[f"{first}.w"] / spread[:, None]
    fitted[f"{first}.b"] = fitted[f"{first}.b"] - mean @ fitted[f"{first}.w"]
    for layer, width, reach in zip(UNREAD_HEAD_LAYERS, WIDTHS, REACHES, strict=True):
        fitted[f"{layer}.w"] = fitted[f"{layer}.w"].reshape(1, reach, -1, width).transpose(3, 2, 0, 1)
    return {name: np.ascontiguousarray(array, np.float32) for name, array in fitted.items()}


if __name__ == "__main__":
    fonts = font_families([Path(folder) for folder in sys.argv[1:]])
    drawn = [
        line for seed, (maker, count) in enumerate(LINES_BY_SEED) for line in islice(samples(fonts, seed, maker), count)
    ]
    safetensors.numpy.save_file(fit(drawn), UNREAD_HEAD_PATH)
