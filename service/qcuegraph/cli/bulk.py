"""Warms a running service from files and folders."""

import sys
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from qcuegraph.cli.output import printable
from qcuegraph.client import AsyncClient
from qcuegraph.concurrency import all_or_none
from qcuegraph.errors import InvalidRequest, QCueGraphError, ServiceUnreachable, Unauthorized

PATIENCE_S = 3600  # a full backlog is what a bulk upload should expect


async def upload_all(paths: list[Path], url: str | None, at_once: int) -> int:
    """Prints each file's id, or why it failed. Returns how many failed."""
    files, failed = list(_files(paths)), 0
    if not files:
        raise InvalidRequest("There are no files there.")
    pending = iter(files)

    async def upload(client: AsyncClient) -> None:
        nonlocal failed
        for file in pending:
            try:
                print(f"{(await client.upload(file)).id}  {printable(str(file))}")
            except (ServiceUnreachable, Unauthorized):
                raise
            except (QCueGraphError, OSError) as error:
                failed += 1
                print(printable(f"{file}: {getattr(error, 'strerror', error)}"), file=sys.stderr)
            progress.advance(bar)

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, redirect_stdout=sys.stdout.isatty(), disable=not console.is_terminal
    ) as progress:
        bar = progress.add_task("Reading", total=len(files))
        async with AsyncClient(url, patience_s=PATIENCE_S) as client:
            await all_or_none(upload(client) for _ in range(at_once))
    print(f"{len(files) - failed} ready, {failed} failed", file=sys.stderr)
    return failed


def _files(paths: list[Path]) -> Iterator[Path]:
    """The files that are named, and those in the folders that are, but for hidden ones."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.is_file() and not is_hidden:
                yield file
