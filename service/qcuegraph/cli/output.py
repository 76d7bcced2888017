"""Results as people read them."""

import io
from pathlib import Path

from PIL import Image

from qcuegraph.errors import InvalidRequest
from qcuegraph.schemas import Answer, Observation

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
    """The answer, then its citations and its cost."""
    lines = [printable(line) for line in (answer.answer or answer.note or "").splitlines()]
    lines += [f"  page {cited.page} {list(cited.box)}: {printable(cited.text)}" for cited in answer.citations]
    again = ", asked again with the full page" if answer.escalated else ""
    lines.append(f"  {answer.usage.image_tokens} image tokens in place of {answer.observation.view.page_tokens}{again}")
    return "\n".join(lines)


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
