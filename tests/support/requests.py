"""How often the parser errs on model-labelled requests in eleven languages, written apart from its corpus."""

from pathlib import Path

from qcuegraph.question.parser import Tag
from tests.support.needs import Errors
from tests.support.observing import understand
from training.fit_parser import read_requests

KEPT_APART = Path(__file__).parents[1] / "question" / "requests_kept_apart" / "requests.tsv"
MIN_TELLING_LETTERS = 4  # a shorter word within brackets may be an "of" or a "the"


def has_lost_a_word(labelled, request):
    marked = {token.text for token, tag in zip(labelled.tokens, labelled.tags, strict=True) if tag > Tag.FRAME}
    return any(len(word) >= MIN_TELLING_LETTERS or word.isdigit() for word in marked - set(request.whole.words))


def has_other_fields(labelled, request):
    return len(request.fields) != labelled.tags.count(Tag.FIELD_START)


def errors_of_parser():
    pairs = [(labelled, understand(labelled.text)) for labelled in read_requests([KEPT_APART])]
    lookups = [pair for pair in pairs if pair[0].intent in ("lookup", "several")]
    wider = [request for labelled, request in pairs if labelled.intent in ("page", "document")]
    accepted = [pair for pair in lookups if pair[1].is_lookup]
    outcomes = {
        "wider requests taken for lookups": [request.is_lookup for request in wider],
        "lookups taken for wider requests": [not request.is_lookup for _, request in lookups],
        "lookups that lost a marked word": [has_lost_a_word(*pair) for pair in accepted],
        "lookups with another number of fields": [has_other_fields(*pair) for pair in accepted],
    }
    return {name: Errors(sum(wrong), len(wrong)) for name, wrong in outcomes.items()}
