"""Results as people read them."""

import io
from pathlib import Path

from PIL import Image

from qcuegraph.errors import InvalidRequest
from qcuegraph.schemas import Answer, Observation

MAX_NODES = 12


def printable(text: str) -> str:
    """A page's text must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def describe_observation(observation: Observation) -> str:
    view = observation.view
    sure = "" if observation.confidence is None else f", confidence {observation.confidence:.2f}"
    lines = [
        f"page {observation.page}: {observation.strategy} ({observation.reason}{sure})",
        f"box {list(observation.box)}, {observation.area:.1%} of {observation.width}x{observation.height}",
        (
            f"view {view.kind}, {view.width}x{view.height}: {view.tokens} tokens in place of {view.page_tokens} "
            f"({view.profile})"
        )
        + ("" if view.legible else ", too small to read"),
    ]
    return "\n".join(
        lines
        + [f"  {node.score:5.2f}  {node.role:8}  {printable(node.text)}" for node in observation.nodes[:MAX_NODES]]
    )


def describe_answer(answer: Answer) -> str:
    lines = [*map(printable, (answer.answer or answer.note or "").splitlines())]
    lines += [f"  page {each.page} {list(each.box)}: {printable(each.text)}" for each in answer.citations]
    again = ", asked again with the full page" if answer.escalated else ""
    return "\n".join(
        [*lines, f"  {answer.usage.image_tokens} image tokens in place of {answer.observation.view.page_tokens}{again}"]
    )


def save_image(data: bytes, path: Path) -> None:
    """In the format that the name asks for."""
    image, wanted = Image.open(io.BytesIO(data)), Image.registered_extensions().get(path.suffix.lower())
    if wanted not in ("PNG", "JPEG", "WEBP", "TIFF"):
        raise InvalidRequest(f"{path}: end the name in .png, .jpg, .webp or .tif.")
    if wanted == image.format:
        path.write_bytes(data)
    else:
        image.save(path, quality=95) if wanted == "JPEG" else image.save(path)
