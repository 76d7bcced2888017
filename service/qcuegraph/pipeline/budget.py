"""Under a tight cap on tokens, fewer lines can be shown larger. This finds how few."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from qcuegraph.ranking.request_ranking import RequestRanking
from qcuegraph.selection.compose import choose_lines, compose
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.views.plan import Plan
from qcuegraph.views.profiles import Profile

GROUP_COUNTS_TO_TRY = (1, 2, 3, 5, 9)  # besides all
CLARITY_POWER = 0.8  # a reader's accuracy goes about as this power of the text's size
MAX_UNCONSTRAINED_SHARE = 0.8  # a legible view that costs less of its budget than this was not shrunk to fit it
ODDS_OF_REPEAT = 2.7  # an answer often stands in several places, so lines hold it at these times the ranker's odds


class Planned(NamedTuple):
    evidence: TextEvidence
    plan: Plan  # of its view


def is_constrained(plan: Plan, budget: int | None) -> bool:
    """Whether a budget made the view smaller, or may have."""
    return budget is not None and not (plan.legible and plan.tokens <= MAX_UNCONSTRAINED_SHARE * budget)


def best_within_budget(
    ranking: RequestRanking,
    whole_things: Planned,
    plan_of: Callable[[TextEvidence], Plan],
    profile: Profile,
    budget: int | None,
    max_area: float | None,
) -> Planned:
    """Of the whole things and the likeliest lines, what is likeliest to hold the answer and to be read.

    The fewest lines are tried first. More lines are hardly ever clearer, so most need not be planned.
    """
    line_height = ranking.page.letter_heights[whole_things.evidence.groups[0].node]

    def clarity(plan: Plan) -> float:
        size = plan.scale * line_height / min(profile.page_text_px, line_height)
        return float(min(1, size) ** CLARITY_POWER) if is_constrained(plan, budget) else 1

    best, best_worth = whole_things, _chance_of_answer(ranking, whole_things.evidence) * clarity(whole_things.plan)
    all_lines = choose_lines(ranking, max_area)
    highest_chance, last_clarity = _chance_of_answer(ranking, all_lines), 1.0
    for evidence in _ever_more_of(all_lines, ranking, max_area):
        chance = _chance_of_answer(ranking, evidence)
        if chance * last_clarity > best_worth:
            plan = plan_of(evidence)
            last_clarity = clarity(plan)
            if chance * last_clarity > best_worth:
                best, best_worth = Planned(evidence, plan), chance * last_clarity
        if highest_chance * last_clarity <= best_worth:
            break
    return best


def _ever_more_of(lines: TextEvidence, ranking: RequestRanking, max_area: float | None) -> Iterator[TextEvidence]:
    for count in GROUP_COUNTS_TO_TRY:
        if len(ranking.by_field) <= count < len(lines.groups):
            yield compose(ranking, lines.groups[:count], max_area)
    yield lines


def _chance_of_answer(ranking: RequestRanking, evidence: TextEvidence) -> float:
    shown = min(1.0, float(ranking.probabilities.take(list(evidence.roles)).sum() / ranking.probabilities.sum()))
    return ODDS_OF_REPEAT * shown / (ODDS_OF_REPEAT * shown + 1 - shown)
