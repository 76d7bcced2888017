"""Fits the shipped ranker on generated pages and TAT-QA. Needs the `train` extra."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from qcuegraph.errors import MissingExtra
from qcuegraph.evaluation.bench import progress
from qcuegraph.evaluation.distil import distil
from qcuegraph.evaluation.synthetic.pages import draw
from qcuegraph.evaluation.synthetic.values import Values, load_reports
from qcuegraph.selection import features
from qcuegraph.selection.lexicon import Lexicon
from qcuegraph.selection.question import parse
from qcuegraph.selection.ranker import forward
from qcuegraph.weights import LEXICON, RANKER

WIDTH = 40  # of the hidden layers; scoring time grows with its square
QUESTIONS_PER_PAGE = 6
BATCH = 64
EPOCHS = 6
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
INPUT_DROPOUT = 0.1  # no single feature is as dependable on real pages as on generated ones
SMOOTHING = 0.02  # share of each target spread over the whole page, for the same reason


@dataclass(frozen=True, slots=True)
class Sample:
    fixed: np.ndarray  # (m, FIXED)
    neighbours: np.ndarray  # (m, 5)
    asked: np.ndarray  # (m, ASKED)
    overall: np.ndarray  # (GLOBAL,)
    place: list[int]  # the lines that hold the answer, or the empty last line
    repeats: list[int]


def refit(reports: list[Path], out: Path, pages: int) -> None:
    """Writes the lexicon and the ranker. The same arguments give the same pages."""
    if not all(map(find_spec, ("torch", "huggingface_hub"))):
        raise MissingExtra.named("train", "Refitting the scorer")
    out.mkdir(parents=True, exist_ok=True)
    safetensors.numpy.save_file(vectors := distil(), out / LEXICON)
    lexicon = Lexicon(vectors)
    samples = list(
        generate(Values(0, load_reports(reports), lexicon), lexicon, progress(range(pages), "Generating pages"))
    )
    safetensors.numpy.save_file(fit(samples, progress(range(EPOCHS), "Fitting")), out / RANKER)


def generate(values: Values, lexicon: Lexicon, pages: Iterable[object]) -> Iterator[Sample]:
    for _ in pages:
        page, questions = draw(values).finish(QUESTIONS_PER_PAGE)
        layout = features.lay_out(page, lexicon)
        fixed, neighbours = layout.fixed.astype(np.float16), layout.gather[features.NEIGHBOUR_ROWS].T
        if values.chance(0.08):  # a question that belongs to another page
            questions += [(question, [], []) for question, _, _ in draw(values).finish(1)[1]]
        for question, place, repeats in questions:
            seen = features.describe(page, layout, parse(question), lexicon)
            yield Sample(
                fixed, neighbours, seen.asked.T.astype(np.float16), seen.overall, place or [len(page)], repeats
            )


def fit(samples: list[Sample], epochs: Iterable[object], seed: int = 0) -> dict[str, np.ndarray]:
    """A `Ranker`'s weights. `epochs` has EPOCHS items, and may show progress."""
    import torch

    torch.manual_seed(seed)
    shapes = {
        "fixed": (features.FIXED, WIDTH),
        "asked": (features.ASKED, WIDTH),
        "overall": (features.GLOBAL, 2 * WIDTH),
        "neighbours": (len(features.NEIGHBOUR_ROWS) * WIDTH, WIDTH),
        "out": (WIDTH,),
        "skip": (WIDTH,),
    }
    weights = {name: torch.randn(shape) / math.sqrt(2 * shape[0]) for name, shape in shapes.items()}
    weights |= {"bias": torch.zeros(WIDTH), "overall_bias": torch.cat([torch.ones(WIDTH), torch.zeros(WIDTH)])}
    optimiser = torch.optim.AdamW([weight.requires_grad_() for weight in weights.values()], weight_decay=WEIGHT_DECAY)
    batches = len(samples) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=EPOCHS * batches, pct_start=0.1
    )
    random = np.random.default_rng(seed)
    for _ in epochs:
        for batch in np.array_split(random.permutation(len(samples)), batches):
            optimiser.zero_grad()
            _loss(weights, [samples[at] for at in batch], random).backward()
            optimiser.step()
            schedule.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def _loss(weights: dict[str, Any], batch: list[Sample], random: np.random.Generator) -> Any:
    """Half for finding any line that holds the answer, half for finding every line of its place."""
    import torch

    sizes = np.array([len(sample.fixed) for sample in batch])
    starts = np.cumsum(sizes) - sizes
    owner = torch.from_numpy(np.repeat(np.arange(len(batch)), sizes))

    def stacked(arrays: list[np.ndarray]) -> Any:
        kept = (random.random((len(batch), arrays[0].shape[1])) > INPUT_DROPOUT) / (1 - INPUT_DROPOUT)
        return torch.from_numpy(np.concatenate(arrays)).float() * torch.from_numpy(kept).float()[owner]

    overall = (
        torch.from_numpy(np.stack([sample.overall for sample in batch])) @ weights["overall"] + weights["overall_bias"]
    )
    neighbours = np.concatenate([sample.neighbours + start for sample, start in zip(batch, starts, strict=True)])
    fixed = stacked([sample.fixed for sample in batch]) @ weights["fixed"]
    logits = forward(
        weights, fixed, stacked([sample.asked for sample in batch]), overall[owner], torch.from_numpy(neighbours)
    )

    present = np.arange(sizes.max()) < sizes[:, None]
    every, any_of = SMOOTHING * present / sizes[:, None], np.zeros_like(present)
    for row, sample in enumerate(batch):
        every[row, sample.place] += 0.5 / len(sample.place)
        any_of[row, sample.place + sample.repeats] = True
    chances = torch.full(present.shape, -1e4).masked_scatter(torch.from_numpy(present), logits).log_softmax(dim=1)
    found_any = chances.masked_fill(torch.from_numpy(~any_of), -1e4).logsumexp(dim=1)
    return -((chances * torch.from_numpy(every).float()).sum(dim=1) + 0.5 * found_any).mean()
