"""Results as people read them."""

import io
import json
import sys
from pathlib import Path

from PIL import Image

from qcuegraph.errors import InvalidRequest
from qcuegraph.json_pointer import follow
from qcuegraph.schemas import Answer, Extraction, Observation

MAX_NODES = 12  # that are listed
JPEG_QUALITY = 95


def printable(text: str) -> str:
    """The text without control characters, so that a page cannot steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def describe_observation(observation: Observation) -> str:
    """The page, the box, the view and the chosen nodes, a line each."""
    view = observation.view
    confidence = "" if observation.confidence is None else f", confidence {observation.confidence:.2f}"
    cost = f"{view.tokens} tokens in place of {view.page_tokens} ({view.profile})"
    lines = [
        f"page {observation.page}: {observation.strategy} ({observation.reason}{confidence})",
        f"box {list(observation.box)}, {observation.area:.1%} of {observation.width}x{observation.height}",
        f"view {view.kind}, {view.width}x{view.height}: {cost}{'' if view.legible else ', too small to read'}",
    ]
    lines += [f"  {node.score:5.2f}  {node.role:8}  {printable(node.text)}" for node in observation.nodes[:MAX_NODES]]
    return "\n".join(lines)


def describe_answer(answer: Answer) -> str:
    """The answer, any note on it, its citations and its cost. Where there is no answer, the note says why."""
    lines = [printable(line) for line in (answer.answer or answer.note or "").splitlines()]
    if answer.answer and answer.note:
        lines += [f"  {printable(answer.note)}", f"  pages shown: {', '.join(map(str, answer.pages_shown))}"]
    lines += [f"  page {cited.page} {list(cited.box)}: {printable(cited.text)}" for cited in answer.citations]
    again = ", asked again with more" if answer.escalated else ""
    lines.append(f"  {answer.usage.image_tokens} image tokens in place of {answer.observation.view.page_tokens}{again}")
    return "\n".join(lines)


def print_extraction(extraction: Extraction) -> None:
    """The data goes to standard output, for other programs. What was not verified goes to standard error."""
    print(_printable_json(extraction.data))
    filled = {
        pointer: field for pointer, field in extraction.fields.items() if follow(pointer, extraction.data) is not None
    }
    unverified = [pointer for pointer, field in filled.items() if not field.verified]
    verified_count = len(filled) - len(unverified)
    lines = [f"{verified_count} of {len(filled)} values verified, for {extraction.usage.image_tokens} image tokens"]
    lines += [f"  not verified: {pointer}" for pointer in unverified]
    if extraction.note:
        lines.append(extraction.note)
    print(*map(printable, lines), sep="\n", file=sys.stderr)


def _printable_json(data: object) -> str:
    """Letters of any script are written as they are. A character that could steer the terminal is escaped."""
    written = json.dumps(data, indent=2, ensure_ascii=False)
    return "".join(each if each.isprintable() or each == "\n" else json.dumps(each).strip('"') for each in written)


def save_image(data: bytes, path: Path) -> None:
    """Writes an image in the format that the path's ending asks for."""
    image, wanted = Image.open(io.BytesIO(data)), Image.registered_extensions().get(path.suffix.lower())
    if wanted not in ("PNG", "JPEG", "WEBP", "TIFF"):
        raise InvalidRequest(f"{path}: end the name in .png, .jpg, .webp or .tif.")
    if wanted == image.format:
        path.write_bytes(data)
    elif wanted == "JPEG":
        image.save(path, quality=JPEG_QUALITY)
    else:
        image.save(path)
