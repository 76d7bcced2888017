"""Refits the shipped lexicon, parser, ranker and confidence: python -m training REPORTS... --out FOLDER."""

import re
import zlib
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import safetensors.numpy
import typer

from qcuegraph.errors import MissingExtra
from qcuegraph.evaluation.harness import with_progress
from qcuegraph.pipeline.weights import CONFIDENCE_FILE, LEXICON_FILE, PARSER_FILE, RANKER_FILE, need_classifier
from qcuegraph.question.lexicon import Lexicon
from qcuegraph.question.parser import RequestParser
from qcuegraph.ranking.ranker import Ranker
from qcuegraph.ranking.term_weights import TermWeigher
from training import fit_parser
from training.distil import distil
from training.drawing import DrawnDocument, draw_documents, written_documents
from training.erasing import with_an_answer_erased
from training.fit_confidence import Outcome, fit_confidence, outcomes_of
from training.fit_ranker import fit_ranker
from training.fit_term_weights import fit_term_weights
from training.pages.values import Values, load_reports
from training.samples import LabelledPage, generated_pages, samples_of, written_page

STYLES = 2  # in which each written document is drawn: as a scan, and as a PDF
FOLDS = 3  # of the written documents. The confidence is fitted on each, with a ranker that was fitted on the others

# For a trial, which only shows that fitting works.
TRIAL_WORDS, TRIAL_REQUESTS, TRIAL_DOCUMENTS = 3000, 2000, 12

Arrays = dict[str, np.ndarray]


def refit(
    reports: Annotated[list[Path], typer.Argument(help="TAT-QA's JSON files.", exists=True, dir_okay=False)],
    out: Annotated[Path, typer.Option(help="The folder for the weights, such as service/qcuegraph.")],
    cache: Annotated[Path, typer.Option(help="The folder in which drawn documents are kept.")] = Path("build/drawn"),
    pages: Annotated[int, typer.Option(min=20, help="Pages to generate.")] = 4000,
    trial: Annotated[bool, typer.Option(help="Use only a little of the corpus.")] = False,
) -> None:
    """Refit the weights that ship with the package. The same arguments give the same pages."""
    if not all(map(find_spec, ("torch", "transformers", "playwright"))):
        raise SystemExit(str(MissingExtra.named("refit", "Refitting the weights")))

    def save(arrays: Arrays, name: str) -> Arrays:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        safetensors.numpy.save_file(arrays, out / name)
        return arrays

    requests = fit_parser.read_requests(fit_parser.CORPUS.glob("*.tsv")) + fit_parser.written_requests()
    requests = requests[: TRIAL_REQUESTS if trial else None]
    corpus = [request.text for request in requests]
    corpus += [" ".join([re.sub("<[^>]*>", " ", html), *questions]) for _, html, questions in written_documents()]
    lexicon = Lexicon(save(distil(corpus, TRIAL_WORDS if trial else None), LEXICON_FILE))
    parser = RequestParser(save(fit_parser.fit_parser(requests, lexicon), PARSER_FILE), lexicon, need_classifier())

    drawn = islice(draw_documents(cache, range(STYLES)), TRIAL_DOCUMENTS if trial else None)
    documents = list(with_progress(drawn, "Drawing the written documents"))
    values = Values(0, load_reports(reports), lexicon)
    generated = list(generated_pages(values, parser, with_progress(range(pages), "Generating pages")))
    documents += list(with_an_answer_erased(documents))
    written = [written_page(document, parser) for document in documents]
    save(fit_confidence(held_apart_outcomes(documents, written, generated, parser)), CONFIDENCE_FILE)
    save(ranker_weights(written, generated, parser), RANKER_FILE)


def ranker_weights(written: list[LabelledPage], generated: list[LabelledPage], parser: RequestParser) -> Arrays:
    """Generated questions are made of a page's own words, and so say nothing of which words a page may lack."""
    term_weights = fit_term_weights(written, parser.lexicon)
    return term_weights | fit_ranker(list(samples_of(written + generated, parser, TermWeigher(term_weights))))


def held_apart_outcomes(
    documents: list[DrawnDocument], written: list[LabelledPage], generated: list[LabelledPage], parser: RequestParser
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for fold in with_progress(range(FOLDS), "Fitting a ranker for each fold"):
        weights = ranker_weights([page for page in written if _fold_of(page.name) != fold], generated, parser)
        held_apart = [document for document in documents if _fold_of(document.name) == fold]
        outcomes += outcomes_of(held_apart, parser, Ranker(weights, parser.lexicon))
    return outcomes


def _fold_of(name: str) -> int:
    return zlib.crc32(name.encode()) % FOLDS


if __name__ == "__main__":
    typer.run(refit)
