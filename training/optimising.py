"""Gradient descent with PyTorch, as each of the small networks is fitted."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

Array = Any
Batch = TypeVar("Batch")

WARM_UP_SHARE = 0.1  # of the steps, over which the learning rate rises
WEIGHT_DECAY = 0.05


def initial_weights(**shapes: tuple[int, ...]) -> dict[str, Array]:
    """Small and random, but the same each time."""
    import torch

    torch.manual_seed(0)
    return {name: torch.randn(shape) / math.sqrt(2 * shape[0]) for name, shape in shapes.items()}


def optimise(
    weights: dict[str, Array],
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], Array],
    learning_rate: float,
    weight_decay: float = WEIGHT_DECAY,
) -> dict[str, np.ndarray]:
    """Takes a step for each batch."""
    import torch

    optimiser = torch.optim.AdamW([weight.requires_grad_() for weight in weights.values()], weight_decay=weight_decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, len(batches), pct_start=WARM_UP_SHARE)
    for batch in batches:
        optimiser.zero_grad()
        loss_of(batch).backward()
        optimiser.step()
        schedule.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}
