"""A reader with no endpoint here: its questions are written to a folder, and its replies come back in a file."""

import hashlib
from pathlib import Path

import orjson
from pydantic import BaseModel, ConfigDict

from qcuegraph.errors import InvalidRequest
from qcuegraph.evaluation.dataset import QUESTIONS_FILE, load_rows
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.replies import Reply
from qcuegraph.views.draw import View

ID_CHARACTERS = 12


class NoReply(Exception):
    """The reader has not answered this call yet."""


class _Given(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    reply: str


class Batch:
    """A call's id is a hash of its views and its question, so a reply is never scored against another view."""

    def __init__(self, export: Path | None, replies: Path | None, instruction: str) -> None:
        self._export, self._instruction = export, instruction
        self._replies = {given.id: given.reply for _, given in load_rows(replies, _Given)} if replies else {}
        self._unanswered: dict[tuple[str, str], dict[str, object]] = {}
        self._answered_count = 0
        self.row = ""  # whose calls are being made

    def ask(self, prompt: Prompt) -> Reply:
        """Raises NoReply for a call that has none, once it is exported."""
        words = prompt.text + (prompt.instruction or "")
        call_id = _digest(words.encode(), *(view.data for view in prompt.views))
        if call_id in self._replies:
            self._answered_count += 1
            return Reply(self._replies[call_id].strip(), prompt_tokens=0, completion_tokens=0)
        self._unanswered[self.row, call_id] = {
            "id": call_id,
            "row": self.row,
            "images": list(map(self._save, prompt.views)),
            "question": prompt.text,
            "instruction": prompt.instruction_or(self._instruction),
        } | ({"response_format": prompt.response_format} if prompt.response_format else {})
        raise NoReply

    def finish(self) -> str:
        """Writes the list of calls that want a reply, and says how many there are."""
        if self._replies and not self._answered_count:
            raise InvalidRequest("--replies: no id is one of these views'. Use the export's options and settings.")
        count = len(self._unanswered)
        if not self._export:
            return f"{count} calls have no reply, and are not scored." if count else "Every call has a reply."
        self._export.mkdir(parents=True, exist_ok=True)
        lines = (orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE) for call in self._unanswered.values())
        (self._export / QUESTIONS_FILE).write_bytes(b"".join(lines))
        return f'Wrote {count} calls to {self._export / QUESTIONS_FILE}. For --replies, give {{"id", "reply"}} a line.'

    def _save(self, view: View) -> str:
        """Returns the view's path within the export."""
        name = f"{self.row}/{_digest(view.data)}.{view.media_type.removeprefix('image/')}"
        if self._export:
            (self._export / self.row).mkdir(parents=True, exist_ok=True)
            (self._export / name).write_bytes(view.data)
        return name


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:ID_CHARACTERS]
