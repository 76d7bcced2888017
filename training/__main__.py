"""Refits the shipped lexicon and ranker: python -m training REPORTS... --out FOLDER. Needs the `refit` extra."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import safetensors.numpy
import typer

from qcuegraph.errors import MissingExtra
from qcuegraph.evaluation.harness import with_progress
from qcuegraph.pipeline.weights import LEXICON_FILE, RANKER_FILE
from qcuegraph.question.lexicon import Lexicon
from training.distil import distil
from training.fit import EPOCHS, fit
from training.pages.values import Values, load_reports
from training.samples import generate_samples


def refit(
    reports: Annotated[list[Path], typer.Argument(help="TAT-QA's JSON files.", exists=True, dir_okay=False)],
    out: Annotated[Path, typer.Option(help="The folder for the weights.")],
    pages: Annotated[int, typer.Option(min=20, help="Pages to generate.")] = 10_000,
) -> None:
    """Refit the lexicon and the ranker that ship with the package. The same arguments give the same pages."""
    if not all(map(find_spec, ("torch", "huggingface_hub"))):
        raise SystemExit(str(MissingExtra.named("refit", "Refitting the ranker")))
    out.mkdir(parents=True, exist_ok=True)
    lexicon_arrays = distil()
    lexicon = Lexicon(lexicon_arrays)
    values = Values(0, load_reports(reports), lexicon)
    samples = list(generate_samples(values, lexicon, with_progress(range(pages), "Generating pages")))
    weights = fit(samples, with_progress(range(EPOCHS), "Fitting"))
    safetensors.numpy.save_file(lexicon_arrays, out / LEXICON_FILE)
    safetensors.numpy.save_file(weights, out / RANKER_FILE)


if __name__ == "__main__":
    typer.run(refit)
