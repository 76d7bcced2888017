"""What the confidence is judged from: the ranker's opinion, which terms go unsaid, and what the evidence is like."""

import math
from collections.abc import Iterable

import numpy as np

from qcuegraph.graph.boxes import Floats
from qcuegraph.graph.kinds import Kind, bits
from qcuegraph.question.cues import KEYED_CUES, Cue, cues_without_key, expectation_of
from qcuegraph.ranking.match_features import said_and_meant, terms_outside
from qcuegraph.ranking.ranker import LineRanking
from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.around_blocks import address_over
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.selection.whole_things import WholeThing, WholeThings

RAISES, LOWERS, EITHER = 1, -1, 0  # what more of a fact may do to the confidence. Fitting holds it to that

_OF_RANKING = {
    "the evidence is among the chosen lines, if it is on the page": RAISES,
    "or among any that are shown": RAISES,
    "or in the best line's whole thing": RAISES,
    "no line is the evidence": LOWERS,
    "the best line is": RAISES,
    "it is the likeliest line not chosen, and not the best one": LOWERS,
    "it is no line, and not the best one": LOWERS,
}
_PLACES = [
    "unsaid in the best line's context",
    "unmeant there",
    "unsaid in its whole thing and the page's titles",
    "unmeant there too",
    "unsaid in the view",
    "unsaid on the page",
    "unmeant on the page",
]
_MEASURES = ["surprise", "doubt", "numbers", "names", "worst doubt"]
_OF_EVIDENCE = {
    "surprise of the terms said in context": RAISES,
    "share of its whole thing that is shown": RAISES,
    "share of the page's lines that are shown": RAISES,
    "is of the kind asked for": RAISES,
    "is of another kind": LOWERS,
    "is in a table": EITHER,
    "lacks headers": LOWERS,
    "is in a paragraph": EITHER,
    "is in a key and value": EITHER,
    "is in an address": EITHER,
    "is among options": EITHER,
    "is itself a label": EITHER,
    "a party is asked for": EITHER,
    "a position is named": EITHER,
    "is the recipient's, which is not asked for": LOWERS,
    **{f"has no key for the cue {cue.name}": LOWERS for cue in KEYED_CUES},
}
FACTS = _OF_RANKING | {f"{measure} {place}": LOWERS for place in _PLACES for measure in _MEASURES} | _OF_EVIDENCE

_PARTY = bits(Cue.SENDER, Cue.RECIPIENT, Cue.ORGANISATION, Cue.ADDRESS, Cue.PERSON, Cue.PLACE)
_POSITION = bits(Cue.TOP, Cue.BOTTOM, Cue.LEFT, Cue.RIGHT, Cue.FIRST, Cue.SECOND, Cue.LAST, Cue.UNDER, Cue.OVER)
_TINY = 1e-3  # keeps log odds finite


def facts_of(ranking: RequestRanking, evidence: TextEvidence) -> Floats:
    """(fields, FACTS). Each field is judged as if it were asked alone, since any one of several may be absent."""
    facts = []
    for field in ranking.by_field:
        thing = WholeThings.on(field.page).of(field.best_line)
        unsaid = _of_unsaid_terms(field, thing, evidence)
        said_in_context = sum(field.matches.surprises) - unsaid[0]
        facts.append(
            [
                *_of_ranking(field, thing, evidence),
                *unsaid,
                math.log1p(max(0, said_in_context)),
                *_of_evidence(field, thing, evidence),
            ]
        )
    return np.array(facts, np.float32)


def _of_ranking(field: LineRanking, thing: WholeThing, evidence: TextEvidence) -> Iterable[float]:
    """In log odds."""
    things, on_page = WholeThings.on(field.page), max(_TINY, 1 - field.none_probability)
    shown = list(evidence.roles)
    chosen = {node for group in evidence.groups for node in things.of(group.node).nodes}.intersection(shown)
    shares = [sum(field.probabilities.take(nodes).tolist()) / on_page for nodes in (list(chosen), shown, thing.nodes)]
    best, none = field.probabilities.item(field.best_line), field.none_probability
    rival = next((field.probabilities.item(node) for node in field.best_lines if node not in chosen), 0)
    return map(_log_odds, [*shares, none, best, rival / (rival + best + _TINY), none / (none + best + _TINY)])


def _of_unsaid_terms(field: LineRanking, thing: WholeThing, evidence: TextEvidence) -> list[float]:
    """Each of _MEASURES, for the terms that are missing from each of _PLACES."""
    matches, titles = field.matches, WholeThings.on(field.page).titles
    found = [
        *said_and_meant(matches.context_masks.item(field.best_line)),
        *said_and_meant(matches.mask_of(thing.shown_nodes + titles)),
        said_and_meant(matches.mask_of(evidence.roles))[0],
        matches.said_on_page,
        matches.meant_on_page,
    ]
    by_term = [
        (surprise, doubt, term.word[0].isdigit(), term.is_capitalised, 0)
        for term, surprise, doubt in zip(matches.terms, matches.surprises, matches.doubts, strict=True)
    ]
    missing, measures = terms_outside(found, len(by_term)), np.array(by_term, np.float32)
    sums = missing @ measures
    sums[:, _MEASURES.index("worst doubt")] = (missing * measures[:, _MEASURES.index("doubt")]).max(axis=1)
    facts: list[float] = sums.ravel().tolist()
    return facts


def _of_evidence(field: LineRanking, thing: WholeThing, evidence: TextEvidence) -> list[float]:
    """The rest of _OF_EVIDENCE, after its first."""
    page, best, shown = field.page, field.best_line, evidence.roles
    expected_kinds, kinds = expectation_of(field.cues).value_kinds, page.kinds.item(best)
    in_context = field.prepared.kinds_in_context.item(best)
    owner_kinds = [in_context, *page.kinds[address_over(page, best)].tolist()]
    is_recipients = any(each & bits(Kind.KEY_RECIPIENT) for each in owner_kinds)
    block_kind = page.block_of[best].kind if best in page.block_of else None
    return [
        1 if evidence.is_whole else len(shown.keys() & thing.shown_nodes) / len(thing.shown_nodes),
        len(shown) / len(page),
        bool(expected_kinds & kinds),
        bool(expected_kinds) and not expected_kinds & kinds,
        thing.table is not None,
        thing.table is not None and not all(thing.table.headers[1:]) and not evidence.carried_head,
        *(block_kind == kind for kind in ("paragraph", "key_value", "address", "options")),
        bool(kinds & bits(Kind.KEY)) or (thing.table is None and block_kind in ("heading", None)),
        bool(field.cues & _PARTY),
        bool(field.cues & _POSITION),
        bool(is_recipients and field.cues & _PARTY and not field.cues & bits(Cue.RECIPIENT)),
        *cues_without_key(field.cues, in_context),
    ]


def _log_odds(probability: float) -> float:
    held = min(max(probability, _TINY), 1 - _TINY)
    return math.log(held / (1 - held))
