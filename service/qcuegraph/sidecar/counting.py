"""Counts every image and PDF that passes, compacted or not, so that a saving is a share of the whole traffic."""

from collections.abc import Sequence
from typing import NamedTuple

from qcuegraph.metrics import Metrics
from qcuegraph.sidecar.policy import Decision


class ImageTokens(NamedTuple):
    """The estimated cost of a request's images and PDFs as they came, and as they go out."""

    before: int
    after: int


def tokens_of(decisions: Sequence[Decision]) -> ImageTokens | None:
    """None where no attachment's cost can be told."""
    after = sum(decision.tokens_after for decision in decisions)
    return ImageTokens(sum(decision.tokens_before for decision in decisions), after) if after else None


def count_files(metrics: Metrics, decisions: Sequence[Decision], *, is_shadow: bool) -> None:
    """The use "sidecar" is what the reader was really sent. The use "shadow" is what it would have been sent."""
    if tokens := tokens_of(decisions):
        metrics.count_tokens("sidecar", tokens.before, tokens.before if is_shadow else tokens.after)
        if is_shadow:
            metrics.count_tokens("shadow", *tokens)
    for decision in decisions:
        reason = decision.reason_to_leave or ("shadow" if is_shadow else decision.what_is_sent)
        metrics.sidecar_files(reason, "true" if decision.tokens_after else "false").inc()
        if decision.profile and decision.tokens_after:
            mode = "shadow" if is_shadow else "rewrite"
            labels = mode, decision.profile.name, decision.reason_to_leave or decision.what_is_sent
            metrics.sidecar_tokens(*labels, "page").inc(decision.tokens_before)
            metrics.sidecar_tokens(*labels, "view").inc(decision.tokens_after)


def count_unseen_files(metrics: Metrics, reason: str) -> None:
    """A request that went out without being looked into stands for one file of unknown cost."""
    metrics.sidecar_files(reason, "false").inc()
