"""Keeps a rewritten request within what its reader accepts: its bytes, and the number and size of its images.

A conversation only grows, so what did not fit in one request does not fit in the next, and stays as it was sent.
What did fit is taken back only once the reader would refuse the request with it.
"""

from collections.abc import Sequence

from qcuegraph.sidecar.policy import Decision
from qcuegraph.views.profiles import Profile

LABEL_BYTES = 300  # at most, of the words before a page or a repeated original, with the JSON around both


def keep_within_limits(decisions: Sequence[Decision], profile: Profile, body_bytes: int) -> None:
    """Room goes to the earliest attachments' pages first, and then to the latest of the repeated originals."""
    repeated = [decision for decision in decisions if decision.is_original_repeated]
    for decision in repeated:
        decision.is_original_repeated = False
    _leave_latest_until_within_limits(decisions, profile, body_bytes)
    for decision in reversed(repeated):
        decision.is_original_repeated = True
        if _has_too_many_images(decisions, profile) or _is_too_large(decisions, profile, body_bytes):
            decision.is_original_repeated = False
            return


def is_crowded_out(decision: Decision, decisions: Sequence[Decision]) -> bool:
    """Whether a PDF need not be compacted, since the pages already made of earlier files are all that may be sent."""
    if decision.attachment.kind != "pdf" or decision.profile is None:
        return False
    earlier = decisions[: decisions.index(decision)]
    pages = sum(len(other.compaction.pages) for other in earlier if not other.reason_to_leave)
    return pages >= decision.profile.max_images


def _leave_latest_until_within_limits(decisions: Sequence[Decision], profile: Profile, body_bytes: int) -> None:
    for decision in reversed(decisions):
        # A PDF adds images to the request. An image only takes the place of one.
        adds_images = not decision.reason_to_leave and decision.attachment.kind == "pdf"
        if (adds_images and _has_too_many_images(decisions, profile)) or (
            _added_bytes(decision) > 0 and _is_too_large(decisions, profile, body_bytes)
        ):
            decision.reason_to_leave = "reader_limits"


def _has_too_many_images(decisions: Sequence[Decision], profile: Profile) -> bool:
    long_sides = []
    for decision in decisions:
        if decision.attachment.kind == "image" and (decision.reason_to_leave or decision.is_original_repeated):
            long_sides.append(decision.compaction.original_long_px)
        if not decision.reason_to_leave:
            long_sides += [page.long_px for page in decision.compaction.pages]
    return not profile.takes_images(long_sides)


def _is_too_large(decisions: Sequence[Decision], profile: Profile, body_bytes: int) -> bool:
    return not profile.takes_bytes(body_bytes + sum(map(_added_bytes, decisions)))


def _added_bytes(decision: Decision) -> int:
    """Compact pages may take more bytes than the file did: a fax's, say, or those of a PDF that is only text."""
    if decision.reason_to_leave:
        return 0
    removed = 0 if decision.is_original_repeated else len(decision.attachment.base64 or b"")
    labels = len(decision.compaction.pages) + bool(decision.wanted_again_by)
    return decision.compaction.encoded_bytes + LABEL_BYTES * labels - removed
