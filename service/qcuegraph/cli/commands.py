"""Every command and its options."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from qcuegraph.errors import InvalidRequest

if TYPE_CHECKING:
    from qcuegraph.client import Client
    from qcuegraph.local import Local

app = Typer(
    help="Decides what a vision-language model should look at. Settings are QCUEGRAPH_* variables.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[Path, Argument(help="A PDF or an image.")]
Folder = Annotated[Path, Argument(help="A question set: files/ and questions.jsonl.")]
Host = Annotated[str, Option(help="Beyond loopback, the service needs API keys.")]
Url = Annotated[str | None, Option(help="A running service. Its key is read from QCUEGRAPH_API_KEY.")]
AsJson = Annotated[bool, Option("--json", help="Print what the HTTP route would return.")]
Page = Annotated[int | None, Option(help="By default, the best page.")]
Policy = Annotated[Literal["auto", "paper"], Option()]
Gate = Annotated[bool, Option(help="Show more of the page when unsure.")]
Branch = Annotated[Literal["auto", "text", "visual"], Option()]
View = Annotated[Literal["auto", "window", "packed", "compact", "full"], Option()]
Profile = Annotated[str | None, Option(help="The reader's token rule.")]
Budget = Annotated[int | None, Option(help="A hard cap on the view's cost.")]
Out = Annotated[Path, Option(help="Where results go. OCR and the reader's replies are cached there.")]


@app.callback()
def _before_any_command() -> None:
    from qcuegraph.extraction.pillow_limit import lift_pillows_limit

    lift_pillows_limit()


@app.command()
def serve(host: Host = "127.0.0.1", port: Annotated[int, Option(min=0, max=65535)] = 8000) -> None:
    """Run the service."""
    _run(host, port, as_worker=False)


@app.command()
def worker(
    host: Annotated[str, Option(help="For probes and metrics.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8001,
) -> None:
    """Read documents from the job queue."""
    _run(host, port, as_worker=True)


@app.command()
def observe(
    file: File,
    question: str,
    as_json: AsJson = False,
    save: Annotated[Path | None, Option(help="Write the view to this image file.")] = None,
    overlay: Annotated[Path | None, Option(help="Write the page, with the observation drawn on it.")] = None,
    page: Page = None,
    policy: Policy = "auto",
    gate: Gate = True,
    k: Annotated[int, Option(help="Regions that the paper policy unites.")] = 2,
    max_area: Annotated[float | None, Option(help="A cap on the box's share of the page.")] = None,
    branch: Branch = "auto",
    view: View = "auto",
    reader_profile: Profile = None,
    max_image_tokens: Budget = None,
) -> None:
    """Find the evidence for a question, with no server."""
    options = _options(locals())
    from qcuegraph.cli import output
    from qcuegraph.local import Local

    data = file.read_bytes()
    with Local() as local:
        observation = local.observe(data, question, **options)
        for path, make in (save, local.render), (overlay, local.overlay):
            if path:
                output.save_image(make(data, question, **options), path)
    print(observation.model_dump_json() if as_json else output.describe_observation(observation))


@app.command()
def ask(
    file: File,
    question: str,
    as_json: AsJson = False,
    url: Url = None,
    page: Page = None,
    policy: Policy = "auto",
    gate: Gate = True,
    branch: Branch = "auto",
    view: View = "auto",
    reader_profile: Profile = None,
    max_image_tokens: Budget = None,
) -> None:
    """Answer a question through the reader at QCUEGRAPH_READER_URL, or through a running service."""
    options = _options(locals())
    from qcuegraph.cli import output

    with _answerer(url) as answerer:
        answer = answerer.answer(file, question, **options)
    print(answer.model_dump_json() if as_json else output.describe_answer(answer))


@app.command()
def extract(
    file: File,
    schema: Annotated[Path, Argument(help="A file of JSON Schema.")],
    instructions: Annotated[str | None, Option(help="For the reader.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    page: Annotated[list[int] | None, Option(help="Only this page. It may be given several times.")] = None,
    reader_profile: Profile = None,
    max_image_tokens: Budget = None,
) -> None:
    """Fill a schema in through the reader, and check each value against the page. Prints the data as JSON."""
    import json

    from qcuegraph.cli import output

    try:
        wanted = json.loads(schema.read_bytes())
    except ValueError as error:
        raise InvalidRequest(f"{schema} is not JSON: {error}") from None
    with _answerer(url) as answerer:
        found = answerer.extract(
            file,
            wanted,
            instructions=instructions,
            pages=page or None,
            reader_profile=reader_profile,
            max_image_tokens=max_image_tokens,
        )
    if as_json:
        print(found.model_dump_json())
    else:
        output.print_extraction(found)


@app.command()
def ingest(
    paths: Annotated[list[Path], Argument(help="Files, or folders to search.")],
    url: Url = None,
    jobs: Annotated[int, Option(min=1, help="Uploads at a time.")] = 8,
) -> None:
    """Upload files to a running service, carrying on past bad ones. Prints each file's id."""
    import asyncio

    from qcuegraph.cli.bulk import upload_all

    if asyncio.run(upload_all(paths, url, jobs)):
        raise Exit(1)


@app.command("eval")
def evaluate(
    folder: Folder,
    out: Out = Path("qcuegraph-eval"),
    rows: Annotated[str | None, Option(help="Only these rows, separated by commas.")] = None,
    controls: Annotated[bool, Option("--controls", help="Every row, with the paper's controls.")] = False,
    reader: Annotated[bool, Option(help="Score answers, if QCUEGRAPH_READER_URL is set.")] = True,
    budget: Annotated[int, Option(min=1, help="Image tokens of the equal-cost rows.")] = 64,
    subset: Annotated[int, Option(min=1, help="Questions that the reader gets in the control rows.")] = 60,
    full_px: Annotated[int, Option(min=64, help="The long side of the full-page baseline.")] = 1536,
    export: Annotated[Path | None, Option(help="Write each view and its question here, and call no reader.")] = None,
    replies: Annotated[Path | None, Option(help="Score these replies to an export, and call no reader.")] = None,
) -> None:
    """Compare the default view with the page, the shrunken page and the compact page, on your own questions."""
    import asyncio

    from qcuegraph.evaluation.rows import Setup
    from qcuegraph.evaluation.run import evaluate

    setup = Setup(
        rows=rows.split(",") if rows else None,
        has_controls=controls,
        asks_reader=reader,
        budget=budget,
        subset_size=subset,
        full_page_px=full_px,
        export=export,
        replies=replies,
    )
    print(asyncio.run(evaluate(folder, out, setup)))


@app.command()
def train(folder: Folder, out: Out = Path("qcuegraph-eval")) -> None:
    """Fit a utility scorer on your own questions, labelled by the reader if one is set."""
    import asyncio

    from qcuegraph.evaluation.train import train

    print(asyncio.run(train(folder, out)))


@app.command()
def calibrate(
    out: Annotated[Path, Option(help="The file of profiles to write, or to add to.")] = Path("reader-profile.toml"),
) -> None:
    """Measure the text size and the token rule of the reader at QCUEGRAPH_READER_URL, and write its profile."""
    import asyncio

    from qcuegraph.calibration.run import calibrate
    from qcuegraph.settings import load_settings

    asyncio.run(calibrate(load_settings(), out))


@app.command()
def export_vision() -> None:
    """Download the detector and export it to QCUEGRAPH_CACHE_DIR, ahead of its first use."""
    import asyncio

    from qcuegraph.service import Service
    from qcuegraph.settings import load_settings

    async def export() -> Path:
        async with Service(load_settings()) as service:
            await service.detector.export()
            return service.detector.folder

    print(asyncio.run(export()))


@app.command()
def sample(path: Annotated[Path, Argument()] = Path("sample.png")) -> None:
    """Write the sample invoice."""
    from qcuegraph.cli import output

    if path.exists():
        raise InvalidRequest(f"{path} exists. Name another file.")
    output.save_image((Path(__file__).parents[1] / "api" / "inspector" / "sample.png").read_bytes(), path)


def _options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that are options of a query."""
    from qcuegraph.schemas import Options

    return {name: value for name, value in arguments.items() if name in Options.model_fields}


def _answerer(url: str | None) -> "Client | Local":
    if url:
        from qcuegraph.client import Client

        return Client(url)
    from qcuegraph.local import Local

    return Local()


def _run(host: str, port: int, as_worker: bool) -> None:
    from qcuegraph.api.server import run
    from qcuegraph.settings import load_settings

    run(load_settings(), host, port, as_worker=as_worker)
