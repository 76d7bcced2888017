"""The chance that a view is complete: that the page answers the request, and the view holds all that a reader needs.

A small network gives it for each field, from the facts below. `python -m training` fits it on pages that the ranker,
whose opinion is among those facts, was not fitted on.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.question.cues import Cue, expectation_of
from qcuegraph.ranking.match_features import Matches, said_and_meant
from qcuegraph.ranking.network import Array, Weights, relu
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.selection.whole_things import WholeThings

# Real pages are harder than the invented ones that the network is fitted on. These correct its log odds for that.
LOG_ODDS_SCALE, LOG_ODDS_SHIFT = 1.0, 0.0

SURE_LOOKUP = 0.85  # the parser gives few plain lookups much more, so only a doubt beyond this lowers the confidence

_TINY = 1e-3  # keeps log odds finite
_MANY_LINES = 200


class Facts(NamedTuple):
    """What is known of one field and its view. Probabilities are log odds. A *surprise* is summed over some terms."""

    shown: float  # that the evidence is among the lines chosen, if it is on the page
    shown_at_all: float  # or among any that are shown
    absent: float  # that no line is the evidence
    best_line: float
    best_thing: float  # that it is any line of the best one's whole thing
    fields: float
    terms: float

    # Surprises of the terms that are not said, and not even meant, ever further from the best line.
    unsaid_in_context: float
    unmeant_in_context: float
    unsaid_in_thing: float
    unmeant_in_thing: float
    unsaid_on_page: float
    unmeant_on_page: float
    worst_unsaid_in_context: float
    worst_unsaid_in_thing: float
    worst_unmeant_in_thing: float
    unsaid_numbers: float  # in the context, as are the next three
    unsaid_names: float
    unsaid_qualifiers: float
    said_in_context: float
    share_said_in_context: float

    is_of_expected_kind: bool
    is_of_other_kind: bool
    is_in_table: bool
    lacks_headers: bool
    is_in_paragraph: bool
    is_in_key_value: bool
    is_in_address: bool
    is_in_options: bool
    is_a_label: bool  # a heading, a header or a key
    is_about_party: bool
    is_about_position: bool

    share_of_thing_shown: float
    share_of_page_shown: float
    lines_on_page: float


def log_odds_of(weights: Weights, facts: Array) -> Array:
    """From (fields, facts). It uses only what numpy and PyTorch share, so that fitting runs this very function."""
    scaled = (facts - weights["mean"]) / weights["spread"]
    return (
        relu(scaled @ weights["hidden"] + weights["hidden_bias"]) @ weights["out"]
        + scaled @ weights["skip"]
        + weights["bias"]
    )


class Confidence:
    """The fitted network."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights

    def judged(self, ranking: RequestRanking, evidence: TextEvidence) -> TextEvidence:
        """The evidence with its probability: that of every field being complete."""
        if evidence.is_whole_page:
            return evidence
        probability = min(1, ranking.request.lookup_probability / SURE_LOOKUP)
        for log_odds in log_odds_of(self._weights, np.array(facts_of(ranking, evidence), np.float32)).tolist():
            probability /= 1 + math.exp(-LOG_ODDS_SCALE * log_odds - LOG_ODDS_SHIFT)
        return replace(evidence, probability=probability)


def facts_of(ranking: RequestRanking, evidence: TextEvidence) -> list[Facts]:
    """For each field."""
    return [_facts_of_field(ranking, field, evidence) for field in ranking.by_field]


_PARTY = bits(Cue.SENDER, Cue.RECIPIENT, Cue.ORGANISATION, Cue.ADDRESS, Cue.PERSON, Cue.PLACE)
_POSITION = bits(Cue.TOP, Cue.BOTTOM, Cue.LEFT, Cue.RIGHT, Cue.FIRST, Cue.SECOND, Cue.LAST, Cue.UNDER, Cue.OVER)


def _facts_of_field(ranking: RequestRanking, field: LineRanking, evidence: TextEvidence) -> Facts:
    page, matches, best = field.page, field.matches, field.best_line
    things = WholeThings.on(page)
    thing, shown = things.of(best), evidence.roles
    on_page = max(_TINY, 1 - field.none_probability)
    chosen = {node for group in evidence.groups for node in things.of(group.node).nodes} if evidence.is_whole else shown

    def share_in(nodes: Iterable[int]) -> float:
        return _log_odds(sum(field.probabilities.take(list(nodes)).tolist()) / on_page)

    said_in_context, meant_in_context = said_and_meant(matches.context_masks.item(best))
    said_in_thing, meant_in_thing = said_and_meant(matches.mask_of(thing.shown_nodes))
    unsaid_in_context = _surprises_outside(matches, said_in_context)
    unsaid_in_thing, unmeant_in_thing = (_surprises_outside(matches, mask) for mask in (said_in_thing, meant_in_thing))
    unsaid = list(zip(matches.terms, unsaid_in_context, strict=True))
    said = sum(matches.surprises) - sum(unsaid_in_context)

    expected_kinds, kinds = expectation_of(field.cues).value_kinds, page.kinds.item(best)
    block_kind = page.block_of[best].kind if best in page.block_of else None
    return Facts(
        shown=share_in(chosen),
        shown_at_all=share_in(shown),
        absent=_log_odds(field.none_probability),
        best_line=_log_odds(field.probabilities.item(best)),
        best_thing=share_in(thing.nodes),
        fields=math.log(len(ranking.by_field)),
        terms=math.log(len(matches.terms)),
        unsaid_in_context=sum(unsaid_in_context),
        unmeant_in_context=sum(_surprises_outside(matches, meant_in_context)),
        unsaid_in_thing=sum(unsaid_in_thing),
        unmeant_in_thing=sum(unmeant_in_thing),
        unsaid_on_page=sum(_surprises_outside(matches, matches.said_on_page)),
        unmeant_on_page=sum(_surprises_outside(matches, matches.meant_on_page)),
        worst_unsaid_in_context=max(unsaid_in_context),
        worst_unsaid_in_thing=max(unsaid_in_thing),
        worst_unmeant_in_thing=max(unmeant_in_thing),
        unsaid_numbers=sum(surprise for term, surprise in unsaid if term.word[0].isdigit()),
        unsaid_names=sum(surprise for term, surprise in unsaid if term.is_capitalised),
        unsaid_qualifiers=sum(surprise for term, surprise in unsaid if term.is_qualifier),
        said_in_context=math.log1p(max(0, said)),
        share_said_in_context=said / sum(matches.surprises),
        is_of_expected_kind=bool(expected_kinds & kinds),
        is_of_other_kind=bool(expected_kinds) and not expected_kinds & kinds,
        is_in_table=thing.table is not None,
        lacks_headers=thing.table is not None and not all(thing.table.headers[1:]) and not evidence.carried_head,
        is_in_paragraph=block_kind == "paragraph",
        is_in_key_value=block_kind == "key_value",
        is_in_address=block_kind == "address",
        is_in_options=block_kind == "options",
        is_a_label=bool(kinds & bits(Kind.KEY)) or (thing.table is None and block_kind in ("heading", None)),
        is_about_party=bool(field.cues & _PARTY),
        is_about_position=bool(field.cues & _POSITION),
        share_of_thing_shown=1 if evidence.is_whole else len(shown.keys() & thing.shown_nodes) / len(thing.shown_nodes),
        share_of_page_shown=len(shown) / len(page),
        lines_on_page=math.log(min(len(page), _MANY_LINES)),
    )


def _surprises_outside(matches: Matches, terms: int) -> list[float]:
    """For each term, its surprise, or 0 if it is in the bit set."""
    return [0 if terms >> bit & 1 else surprise for bit, surprise in enumerate(matches.surprises)]


def _log_odds(probability: float) -> float:
    held = min(max(probability, _TINY), 1 - _TINY)
    return math.log(held / (1 - held))
