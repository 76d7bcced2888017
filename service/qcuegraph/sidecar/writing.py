"""Writes the policy's decisions into a request's body."""

from collections.abc import Sequence

from qcuegraph.sidecar.conversation import Json, Turn
from qcuegraph.sidecar.dialects import Dialect
from qcuegraph.sidecar.dialects.parsing import CACHE_MARKS
from qcuegraph.sidecar.policy import Decision

ORIGINAL_LABEL = "Attachment {number} was shown above with its empty space removed. This is the original:"
SOME_PAGES_NOTE = "Of its {count} pages, only those that may bear on the question are shown: {numbers}."
NO_ORIGINAL_NOTE = (
    "Attachment {number} was shown above with its empty space removed, so its positions, margins and sizes are not "
    "the original's. The original cannot be shown."
)
# The sidecar cannot see a stored conversation, so this must hold whether or not a page in it was compacted, and do no
# harm where the question only seemed to need the original. It stays in that conversation, and so also covers a file
# that is attached again without the question, which is compacted again.
STORED_PAGE_NOTE = (
    "Note: any image of a document page in this conversation may have had its empty space removed and been rescaled, "
    "unless the message that it came in explicitly asks about positions or appearance. If your answer depends on "
    "positions, distances, margins or appearance in such an image, say that you may not have seen the original, and "
    "ask for the file again, in one message with the question. Answer anything else as usual, including what a page "
    "says, and do not mention this note."
)


def write_pages(decisions: Sequence[Decision], dialect: Dialect, *, follows_stored_turns: bool) -> None:
    """Puts its views in place of each attachment that is not left alone.

    A stored turn, which the sidecar cannot see, may have asked for positions on every page that follows. So after
    stored turns, the first views come with the note.
    """
    notes = [dialect.text_part(STORED_PAGE_NOTE)] if follows_stored_turns else []
    for number, decision in enumerate(decisions, 1):
        if decision.reason_to_leave:
            continue
        attachment = decision.attachment
        if attachment.kind == "pdf":
            parts = _pdf_parts(decision, dialect)
        else:
            parts = [dialect.image_part(decision.compaction.pages[0].view, like=attachment)]
        attachment.replace_with(notes + parts)
        notes = []
        if decision.wanted_again_by:
            _append(decision.wanted_again_by, _original_parts(decision, number, dialect), dialect)


def write_stored_page_note(turn: Turn, dialect: Dialect) -> None:
    _append(turn, [dialect.text_part(STORED_PAGE_NOTE)], dialect)


def _original_parts(decision: Decision, number: int, dialect: Dialect) -> list[Json]:
    if not decision.is_original_repeated:
        return [dialect.text_part(NO_ORIGINAL_NOTE.format(number=number))]
    # A reader allows only a few cache marks, so the copy has none.
    original = {name: value for name, value in decision.attachment.part.items() if name not in CACHE_MARKS}
    return [dialect.text_part(ORIGINAL_LABEL.format(number=number)), original]


def _pdf_parts(decision: Decision, dialect: Dialect) -> list[Json]:
    """Each page after its number. A cache mark goes on the last part, so that it still takes in the whole PDF."""
    attachment, compaction = decision.attachment, decision.compaction
    parts = [dialect.text_part(f"PDF document: {attachment.title}" if attachment.title else "PDF document")]
    if compaction.lacks_pages:
        numbers = ", ".join(map(str, compaction.page_numbers))
        parts.append(dialect.text_part(SOME_PAGES_NOTE.format(numbers=numbers, count=compaction.page_count)))
    for number, page in zip(compaction.page_numbers, compaction.pages, strict=True):
        parts += [dialect.text_part(f"Page {number} of {compaction.page_count}:"), dialect.image_part(page.view)]
        if page.text:
            parts.append(dialect.text_part(f"The text of page {number}:\n{page.text}"))
    parts[-1] |= {name: attachment.part[name] for name in CACHE_MARKS if name in attachment.part}
    return parts


def _append(turn: Turn, parts: list[Json], dialect: Dialect) -> None:
    """Content that is a list is extended in place, since attachments in it may still have to be replaced."""
    content = turn.message.get("content")
    if not isinstance(content, list):
        turn.message["content"] = [dialect.text_part(content)] if content else []
    turn.message["content"] += parts
