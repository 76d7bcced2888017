"""A question set: a folder with `files/` and `questions.jsonl`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from qcuegraph.errors import InvalidRequest
from qcuegraph.schemas import MAX_COORDINATE_PX, Question

QUESTIONS_FILE = "questions.jsonl"

Model = TypeVar("Model", bound=BaseModel)
Corners = tuple[float, float, float, float]


def _is_a_box(box: Corners) -> Corners:
    x0, y0, x1, y1 = box
    if not (x0 <= x1 and y0 <= y1 and all(abs(edge) < MAX_COORDINATE_PX for edge in box)):
        raise ValueError("a box is [x0, y0, x1, y1] in pixels, from its top left corner to its bottom right")
    return box


# Boxes that hold the answer together. With none, any view would count as holding it.
Place = Annotated[list[Annotated[Corners, AfterValidator(_is_a_box)]], Field(min_length=1)]


def _listed(value: object) -> object:
    """A single value stands for a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class Example(BaseModel):
    """One row of a question set."""

    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    id: str = ""
    file: str
    question: Question
    answers: Annotated[list[str], BeforeValidator(_listed)] = []
    types: Annotated[list[str], BeforeValidator(_listed)] = []
    pages: Annotated[list[int], BeforeValidator(_listed)] = []  # where the evidence is, from 1
    places: Annotated[list[Place], BeforeValidator(_listed)] = []  # any one of them is enough

    @property
    def is_absent(self) -> bool:
        """Whether the page does not say, so that the right reply is to say so."""
        return "absent" in self.types and not self.answers


def load_examples(folder: Path) -> list[Example]:
    """Raises InvalidRequest, with the line's number, for a row that is wrong."""
    path = folder / QUESTIONS_FILE
    if not path.exists():
        raise InvalidRequest(f"{path} does not exist. A question set is a folder with files/ and {QUESTIONS_FILE}.")
    examples = []
    for number, example in load_rows(path, Example):
        if not os.path.isfile(folder / "files" / example.file):  # noqa: PTH113 - Path raises for a name too long
            raise InvalidRequest(f"{path}, line {number}: there is no {folder / 'files' / example.file}")
        examples.append(example)
    if not examples:
        raise InvalidRequest(f"{path} holds no questions.")
    return examples


def load_by_document(folder: Path) -> list[Example]:
    """With each document's questions together."""
    return sorted(load_examples(folder), key=lambda example: example.file)


def load_rows(path: Path, model: type[Model]) -> Iterator[tuple[int, Model]]:
    """Each line of a JSON Lines file, after its number."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InvalidRequest(f"{path} is not UTF-8. Save it in that encoding.") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield number, model.model_validate_json(line)
        except ValidationError as error:
            fault = error.errors()[0]
            message = ": ".join([*map(str, fault["loc"]), fault["msg"]]).replace("line 1 ", "")  # pydantic saw one line
            raise InvalidRequest(f"{path}, line {number}: {message}") from None
