"""The shapes of requests and replies, shared by the service, its OpenAPI file and the client."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

MAX_QUESTION_CHARACTERS = 2000
MAX_QUESTIONS = 64
MAX_LINES = 20_000  # on one page


def _not_blank(question: str) -> str:
    if not question.strip():
        raise ValueError("the question is blank")
    return question


Question = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS), AfterValidator(_not_blank)]
Box = Annotated[tuple[int, int, int, int], Field(description="`[x0, y0, x1, y1]` in pixels from the top left.")]


class SuppliedLine(BaseModel):
    """A line from the caller's own OCR."""

    text: str = Field(max_length=2000)
    box: tuple[float, float, float, float]
    page: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _is_a_box(self) -> Self:
        x0, y0, x1, y1 = self.box
        if not (-10 <= x0 < x1 < 1e7 and -10 <= y0 < y1 < 1e7 and max(x1 - x0, y1 - y0) > 1):
            raise ValueError("a box is [x0, y0, x1, y1] in pixels, with x0 < x1 and y0 < y1")
        return self


SuppliedLines = TypeAdapter(list[SuppliedLine])
