"""What an evaluation comes to, in a sentence."""

from qcuegraph.evaluation.summary import Json

FEW_QUESTIONS = 50  # under this, a loss of a few in a hundred may well not show
NO_SAVING_SHARE = 0.995
RIGHT = "right_in_any_notation"  # the measure that is counted

# The first of these rows that was run is judged against the page. Each has its name in a sentence, and its rivals.
_JUDGED = {
    "auto": ("the default view", ("shrunken_to_auto", "shrunken_to_compact")),
    "auto_escalating": ("/answer", ()),
    "sidecar": ("the sidecar's view", ("shrunken_to_sidecar",)),
    "compact": ("the compact page", ("shrunken_to_compact",)),
}


def verdict_on(summary: Json) -> str | None:
    """None unless the page and one of the product's own rows were run."""
    rows, questions = summary["rows"], summary["details"]
    row = next((name for name in _JUDGED if name in rows), None)
    if row is None or "full_page" not in rows:
        return None
    compared = [each for each in questions if _has_reply(each, row) and _has_reply(each, "full_page")]
    share = _share_of_tokens(compared or questions, row)
    cost = f"{_JUDGED[row][0]} takes {share:.0%} of the page's image tokens"
    if share >= NO_SAVING_SHARE:
        cost += ", which saves nothing,"
    if not compared:
        return f"With no replies to compare, {cost}{_coverage(questions, row)}."

    with_answers = [each for each in compared if each["answers"] or each["is_absent"]]
    without_answers = [each for each in compared if not (each["answers"] or each["is_absent"])]
    outcomes = filter(None, [_accuracy(with_answers, row), _agreement(without_answers, row)])
    sentence = f"{cost} and {'; it also '.join(outcomes)}{_caution(len(compared), len(questions))}."
    return sentence[0].upper() + sentence[1:]


def _accuracy(questions: list[Json], row: str) -> str:
    if not questions:
        return ""
    by_page = _right(questions, "full_page")
    lost = sum(each["full_page"][RIGHT] and not each[row][RIGHT] for each in questions)
    gained = sum(each[row][RIGHT] and not each["full_page"][RIGHT] for each in questions)
    change = f"it lost {lost} and gained {gained}" if by_page else "check the reader and your answers"
    scores = f"got {_right(questions, row)} of {len(questions)} right where the page got {by_page}"
    return f"{scores}{_beside_shrunken(questions, row)}: {change}"


def _agreement(questions: list[Json], row: str) -> str:
    """For questions that the set gives no answers to, and that are scored against the page's own reply."""
    if not questions:
        return ""
    count = f"{_right(questions, row)} of {len(questions)} questions without answers"
    return f"gave the page's own reply, right or wrong, to {count}{_beside_shrunken(questions, row)}"


def _beside_shrunken(questions: list[Json], row: str) -> str:
    for rival in _JUDGED[row][1]:
        if all(_has_reply(each, rival) for each in questions):
            return f" (the page shrunk to {_share_of_tokens(questions, rival):.0%}: {_right(questions, rival)})"
    return ""


def _caution(compared: int, in_all: int) -> str:
    if compared < in_all:
        return f", though {in_all - compared} of the {in_all} questions lack a reply"
    return ", though so few questions give only a first sign" if compared < FEW_QUESTIONS else ""


def _coverage(questions: list[Json], row: str) -> str:
    covered = [each[row]["covered"] for each in questions if each[row]["covered"] is not None]
    if not covered:
        return "; set QCUEGRAPH_READER_URL, or give answers, to learn what it may lose"
    unplaced = len(questions) - len(covered)
    rest = f" ({unplaced} more have no known place on a page)" if unplaced else ""
    return f" and shows the answer for {sum(covered)} of {len(covered)} questions{rest}"


def _has_reply(question: Json, row: str) -> bool:
    return row in question and question[row][RIGHT] is not None


def _right(questions: list[Json], row: str) -> int:
    return sum(each[row][RIGHT] for each in questions)


def _share_of_tokens(questions: list[Json], row: str) -> float:
    return float(
        sum(each[row]["tokens"] for each in questions) / sum(each["full_page"]["tokens"] for each in questions)
    )
