"""A question set: a folder with `files/` and `questions.jsonl`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from qcuegraph.errors import InvalidRequest
from qcuegraph.schemas import Question

Row = TypeVar("Row", bound=BaseModel)
Place = list[tuple[float, float, float, float]]  # boxes that hold the answer together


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


def load_examples(folder: Path, name: str = "questions.jsonl") -> list[Example]:
    """Raises InvalidRequest, with the line's number, for a row that is wrong."""
    path = folder / name
    if not path.exists():
        raise InvalidRequest(f"{path} does not exist. A question set is a folder with files/ and {name}.")
    examples = []
    for number, example in load_rows(path, Example):
        if not (folder / "files" / example.file).is_file():
            raise InvalidRequest(f"{path}, line {number}: there is no {folder / 'files' / example.file}")
        examples.append(example)
    if not examples:
        raise InvalidRequest(f"{path} holds no questions.")
    return examples


def load_rows(path: Path, model: type[Row]) -> Iterator[tuple[int, Row]]:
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
