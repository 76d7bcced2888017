"""What an evaluation comes to, in a sentence."""

from qcuegraph.evaluation.summary import Json

FEW_QUESTIONS = 50  # under this, a loss of a few in a hundred may well not show

# The first of these rows that was run is judged against the page. Each has its name in a sentence, and its rival.
_JUDGED = {
    "auto": ("the default view", ("shrunken_to_auto", "shrunken_to_compact")),
    "auto_escalating": ("/answer", ()),
    "sidecar": ("the sidecar's view", ("shrunken_to_sidecar",)),
    "compact": ("the compact page", ("shrunken_to_compact",)),
}


def verdict_on(summary: Json) -> str | None:
    """None unless the page and one of the product's own rows were run."""
    rows, details = summary["rows"], summary["details"]
    row = next((name for name in _JUDGED if name in rows), None)
    if row is None or "full_page" not in rows:
        return None
    scored = [each for each in details if each[row]["right"] is not None and each["full_page"]["right"] is not None]
    questions = scored or details
    share = _tokens(questions, row) / _tokens(questions, "full_page")
    outcome = _answers(scored, row) if scored else _coverage(details, row)
    caution = ", though so few questions give only a first sign" if 0 < len(scored) < FEW_QUESTIONS else ""
    return f"For {share:.0%} of the page's image tokens, {_JUDGED[row][0]} {outcome}{caution}."


def _answers(scored: list[Json], row: str) -> str:
    """Where the set gives no answers, the page's own replies stand in for them."""
    right, count = _right(scored, row), len(scored)
    rival = next((name for name in _JUDGED[row][1] if all(_has_reply(each, name) for each in scored)), None)
    shrunken = ""
    if rival:
        share = _tokens(scored, rival) / _tokens(scored, "full_page")
        shrunken = f" (the page shrunk to {share:.0%} got {_right(scored, rival)})"
    if not any(each["answers"] for each in scored):
        return f"agreed with the page's reply on {right} of {count} questions{shrunken}"
    lost = sum(each["full_page"]["right"] and not each[row]["right"] for each in scored)
    gained = sum(each[row]["right"] and not each["full_page"]["right"] for each in scored)
    change = f"it lost {lost} and gained {gained}" if lost or gained else "it lost none"
    return f"got {right} of {count} right where the page got {_right(scored, 'full_page')}{shrunken}: {change}"


def _coverage(details: list[Json], row: str) -> str:
    covered = [each[row]["covered"] for each in details if each[row]["covered"] is not None]
    shown = f"showed the answer for {sum(covered)} of the {len(covered)} questions whose answer has a known place"
    return f"{shown if covered else 'was planned'}; no reader's replies were scored"


def _has_reply(question: Json, row: str) -> bool:
    return row in question and question[row]["right"] is not None


def _right(questions: list[Json], row: str) -> int:
    return sum(each[row]["right"] for each in questions)


def _tokens(questions: list[Json], row: str) -> int:
    return sum(each[row]["tokens"] for each in questions)
