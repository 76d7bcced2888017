"""The shapes of requests and replies, shared by the service, its OpenAPI file and the client."""

import os
from typing import Annotated, Any, Literal, Protocol, Self, TypedDict

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

MAX_QUESTION_CHARACTERS = 2000
MAX_QUESTIONS = 64
MAX_INSTRUCTION_CHARACTERS = 8000
MAX_CHOSEN_PAGES = 500
MAX_TOKEN_CAP = 10**9  # a larger cap is taken for this, which no view reaches
MAX_LINES = 20_000  # on one page
MIN_COORDINATE_PX, MAX_COORDINATE_PX = -10, 10_000_000  # of a supplied box. OCR engines overshoot an edge a little
MAX_DESCRIBED_FAULTS = 5
MAX_FIELD_NAME_CHARACTERS = 80  # in a message. An unknown option's name is the caller's


def _not_blank(question: str) -> str:
    if not question.strip():
        raise ValueError("the question is blank")
    return question


Question = Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS), AfterValidator(_not_blank)]
TokenCap = Annotated[int, Field(ge=1), AfterValidator(lambda cap: min(cap, MAX_TOKEN_CAP))]
Box = Annotated[
    tuple[int, int, int, int],
    Field(description="`[x0, y0, x1, y1]` in pixels from the top left.", examples=[[116, 1776, 1414, 1968]]),
]
Policy = Literal["auto", "paper"]
ViewChoice = Literal["auto", "window", "packed", "compact", "full"]
ViewKind = Literal["window", "packed", "compact", "full"]
Branch = Literal["auto", "text", "visual"]
_EXAMPLE_ID = "9f2c" * 16


class SuppliedLine(BaseModel):
    """A line from the caller's own OCR."""

    text: str = Field(max_length=2000)
    box: tuple[float, float, float, float]
    page: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _is_a_box(self) -> Self:
        x0, y0, x1, y1 = self.box
        is_ordered = (
            MIN_COORDINATE_PX <= x0 < x1 < MAX_COORDINATE_PX and MIN_COORDINATE_PX <= y0 < y1 < MAX_COORDINATE_PX
        )
        is_in_pixels = max(x1 - x0, y1 - y0) > 1  # and not in shares of the page
        if not (is_ordered and is_in_pixels):
            raise ValueError("a box is [x0, y0, x1, y1] in pixels, with x0 < x1 and y0 < y1")
        return self


# It stops at the first fault, since each one that is recorded takes a kilobyte.
SuppliedLines: TypeAdapter[list[SuppliedLine]] = TypeAdapter(Annotated[list[SuppliedLine], Field(fail_fast=True)])


class Options(BaseModel):
    """The same for /observe, /render and /answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    page: int | None = Field(None, ge=1, description="By default, the best page.")
    policy: Policy = "auto"
    gate: bool = Field(True, description="Show more of the page when unsure. If false, always focus.")
    k: int = Field(2, ge=1, le=64, description="Regions that the `paper` policy unites.")
    padding: float = Field(
        0.02, ge=0, le=1, description="The `paper` policy's context, as a share of the page's sides."
    )
    utility: bool = Field(False, description="Re-rank the `paper` policy's regions with the learned scorer.")
    max_area: float | None = Field(None, gt=0, le=1, description="For `auto`, a cap on `box`. The gate outranks it.")
    branch: Branch = "auto"
    view: ViewChoice = "auto"
    reader_profile: str | None = Field(None, max_length=100, description="By default, the configured reader's.")
    max_image_tokens: TokenCap | None = Field(None, description="A hard cap on a view's cost. It outranks the gate.")
    escalate: bool = Field(
        True, description="Let /answer call the reader again, with more, where it must or is asked to."
    )
    show_calls: bool = Field(False, description="Have /answer return `calls`, with every image that it sent.")


class OptionValues(TypedDict, total=False):
    """`Options` as keyword arguments, for type checkers."""

    page: int | None
    policy: Policy
    gate: bool
    k: int
    padding: float
    utility: bool
    max_area: float | None
    branch: Branch
    view: ViewChoice
    reader_profile: str | None
    max_image_tokens: int | None
    escalate: bool
    show_calls: bool


class Query(Options):
    """A question, or several, about an uploaded document."""

    model_config = ConfigDict(
        json_schema_extra={
            "oneOf": [{"required": ["question"]}, {"required": ["questions"]}],
            "examples": [{"document": _EXAMPLE_ID, "question": "What is the balance due?"}],
        }
    )

    document: str = Field(max_length=200, description="The id that the upload returned.")
    question: Question | None = None
    questions: list[Question] | None = Field(
        None, min_length=1, max_length=MAX_QUESTIONS, description="In place of `question`; not for /render."
    )

    @model_validator(mode="after")
    def _asks_once(self) -> Self:
        if (self.question is None) == (self.questions is None):
            raise ValueError("give either `question` or `questions`")
        if self.show_calls and self.questions:
            raise ValueError("`show_calls` takes one `question`")
        return self


class ExtractOptions(BaseModel):
    """All that /extract takes besides its document and its schema."""

    model_config = ConfigDict(extra="forbid")

    instructions: str | None = Field(None, max_length=MAX_INSTRUCTION_CHARACTERS, description="For the reader.")
    pages: list[Annotated[int, Field(ge=1)]] | None = Field(
        None, min_length=1, max_length=MAX_CHOSEN_PAGES, description="By default, those that the schema needs."
    )
    reader_profile: str | None = Field(None, max_length=100, description="By default, the configured reader's.")
    max_image_tokens: TokenCap | None = Field(None, description="A hard cap on the images of each call.")
    escalate: bool = Field(True, description="Let the reader ask for pages, and ask it again for doubtful values.")
    show_calls: bool = Field(False, description="Return `calls`, with every image that was sent.")


class ExtractOptionValues(TypedDict, total=False):
    """`ExtractOptions` as keyword arguments, for type checkers."""

    instructions: str | None
    pages: list[int] | None
    reader_profile: str | None
    max_image_tokens: int | None
    escalate: bool
    show_calls: bool


class ExtractQuery(ExtractOptions):
    """A schema to fill in from an uploaded document."""

    document: str = Field(max_length=200, description="The id that the upload returned.", examples=[_EXAMPLE_ID])
    json_schema: dict[str, Any] = Field(
        alias="schema",
        description="JSON Schema.",
        examples=[{"type": "object", "properties": {"total": {"type": "number"}}}],
    )


class Problem(BaseModel):
    """An error, as RFC 9457 has it."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    code: str = Field(examples=["document_not_found"])
    detail: str = Field(examples=["This document is unknown or has expired. Upload it again."])


class Failure(BaseModel):
    """Why a document could not be read."""

    code: str
    detail: str


class DocumentStatus(BaseModel):
    """How far reading a document has got."""

    id: str = Field(examples=[_EXAMPLE_ID])
    status: Literal["ready", "processing", "failed"]
    pages: int = Field(examples=[1])
    pages_done: int = Field(examples=[1])
    error: Failure | None = None


class OpenFile(Protocol):
    def read(self) -> bytes: ...


File = str | os.PathLike[str] | bytes | OpenFile | DocumentStatus
"""What the Python interfaces take for a document: a path, bytes, an open file, an id, or what `upload` returned."""


SchemaLike = dict[str, Any] | type[BaseModel]
"""What they take for a schema: JSON Schema, or a pydantic model."""


def json_schema_of(schema: SchemaLike) -> dict[str, Any]:
    return schema.model_json_schema() if isinstance(schema, type) else schema


class Node(BaseModel):
    """A line of text."""

    id: int = Field(examples=[46])
    text: str = Field(examples=["Balance due"])
    box: Box


class Link(BaseModel):
    """An edge between two nodes, by their ids."""

    source: int
    target: int
    relation: Literal["right", "below", "row_label", "column_header", "continues"]


class Block(BaseModel):
    """Lines outside any table that are read as one. Lists of numbers are of node ids."""

    kind: Literal["paragraph", "address", "key_value", "options", "heading"]
    box: Box
    nodes: list[int]
    heading: list[int] = Field(description="The heading that it stands under.")


class Row(BaseModel):
    """A row of a table's body."""

    cells: list[list[int]] = Field(description="The nodes in each column. An empty cell has none.")
    section: list[int] = Field(description="The labels that it stands under within the table, outermost first.")


class Table(BaseModel):
    """Rows of cells, with all that says what the cells are. Lists of numbers are of node ids."""

    box: Box
    headers: list[list[int]] = Field(description="For each column, from the top down. One may span several columns.")
    rows: list[Row]
    caption: list[int]
    unit: list[int] = Field(description='Lines such as "(in millions)".')
    notes: list[int] = Field(description="Its footnotes.")
    continues_from: int | None = Field(None, description="The earlier page that has its headers, if it runs on.")


class PageGraph(BaseModel):
    """A page's lines, how they relate, and the blocks and tables that they make."""

    document: str
    page: int
    width: int = Field(examples=[1700])
    height: int = Field(examples=[2200])
    angle: float = Field(description="Degrees clockwise from upright at which the text stands.")
    nodes: list[Node] = Field(description="In reading order.")
    edges: list[Link]
    blocks: list[Block]
    tables: list[Table]


class PageOutline(BaseModel):
    page: int = Field(examples=[60])
    printed: int | None = Field(description="The number that is printed on it, if any.", examples=[58])
    headings: list[str] = Field(description="With captions and tables' titles.", examples=[["Balance Sheets"]])


class Outline(BaseModel):
    """What each page is about."""

    document: str = Field(examples=[_EXAMPLE_ID])
    pages: list[PageOutline]


class ChosenNode(Node):
    """A line or a detection that the view shows."""

    score: float = Field(examples=[0.91])
    role: Literal["evidence", "anchor", "context"]
    via: int | None = Field(description="The node whose edge led here.")


class ViewFacts(BaseModel):
    """What /render would return."""

    kind: ViewKind
    width: int
    height: int
    profile: str = Field(examples=["qwen2.5-vl"])
    tokens: int = Field(examples=[66])
    page_tokens: int = Field(description="What the page would cost as it is.", examples=[4819])
    legible: bool = Field(description="False where the reader's limits or the budget make the text too small.")


class RankedPage(BaseModel):
    page: int
    score: float = Field(description="The chance that this page holds the evidence.")


class Observation(BaseModel):
    """Where a question's evidence is, and what showing it would cost."""

    document: str = Field(examples=[_EXAMPLE_ID])
    page: int = Field(examples=[1])
    width: int = Field(examples=[1700])
    height: int = Field(examples=[2200])
    box: Box
    area: float = Field(description="The share of the page that `box` takes.", examples=[0.067])
    regions: list[Box] = Field(description="The source pixels that a packed view shows.")
    strategy: Literal["focus", "full"]
    reason: str = Field(examples=["anchored"])
    branch: Literal["text", "visual"]
    confidence: float | None = Field(
        description="The chance that the view holds all that a careful reader needs; null under `paper`."
    )
    nodes: list[ChosenNode]
    scores: list[float] = Field(description="One for every node of the page, by id.")
    view: ViewFacts
    pages: list[RankedPage] = Field(description="This page, then the runners-up.")


class Observations(BaseModel):
    observations: list[Observation]


class Citation(BaseModel):
    """A line in which an answer or a value appears."""

    page: int
    box: Box
    text: str = Field(examples=["$1,284.50"])


class Usage(BaseModel):
    """Summed over every call to the reader. All but `image_tokens`, an estimate, are the reader's own counts."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    image_tokens: int = 0


class SentView(BaseModel):
    """An image that the reader was sent."""

    page: int
    kind: ViewKind
    tokens: int
    image: str = Field(description="As a data URL.", repr=False)


class Call(BaseModel):
    """One call to the reader."""

    views: list[SentView]
    prompt: str
    reply: str


class Answer(BaseModel):
    """The reader's answer, with where it appears and what it cost."""

    answer: str | None = Field(description="Null where `note` says why there is none.", examples=["$1,284.50"])
    note: str | None = Field(None, description="Why there is no answer, or that it is from only some pages.")
    citations: list[Citation] = []
    observation: Observation = Field(description="Of the first view, also when the reader was asked again.")
    pages_shown: list[int] = Field([], description="In the last call.")
    escalated: bool = Field(False, description="Whether the reader was called more than once.")
    usage: Usage = Usage()
    calls: list[Call] | None = Field(None, description="With `show_calls`.")


class Answers(BaseModel):
    answers: list[Answer]


class CheckedValue(BaseModel):
    verified: bool = Field(description="Whether it stands on the page, in any usual notation. A null does not.")
    citations: list[Citation]


class Extraction(BaseModel):
    """A schema filled in, with each value checked against the page."""

    data: Any = Field(description="It fits the schema, but any property may be null.", examples=[{"total": 1284.5}])
    fields: dict[str, CheckedValue] = Field(description="For each value in `data`, by its JSON Pointer.")
    note: str | None = Field(None, description="That the data is from only some pages, or a second call failed.")
    pages_shown: list[int]
    escalated: bool = Field(description="Whether the reader was called more than once.")
    usage: Usage
    calls: list[Call] | None = Field(None, description="With `show_calls`.")


class ReaderFacts(BaseModel):
    is_set: bool = Field(description="Without a reader, /answer, /extract and the sidecar give 424.")
    profile: str = Field(description="The default `reader_profile`.", examples=["gpt-4o"])
    min_image_tokens: int = Field(
        description="What its smallest view costs. A cap below that may be refused.", examples=[255]
    )


def describe_faults(error: ValidationError) -> str:
    """Names the fields at fault, and never repeats their values."""
    faults = []
    for fault in error.errors()[:MAX_DESCRIBED_FAULTS]:
        field = ".".join(map(str, fault["loc"]))[:MAX_FIELD_NAME_CHARACTERS]
        faults.append(f"{field}: {fault['msg']}" if field else fault["msg"])
    return "; ".join(faults).replace("Extra inputs are not permitted", "there is no such option")
