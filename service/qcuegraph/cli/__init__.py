"""The command line. Commands import what they need when they run, so that --help is quick."""

import os
import sys

from qcuegraph.errors import QCueGraphError

INTERRUPTED = 130  # the exit status that shells give for Ctrl-C


def main() -> None:
    """Runs a command. An error ends it with one line, and no traceback."""
    # The matrices of a question are too small to gain from threads, which would spin on the OCR workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    from typer import Abort, TyperException

    from qcuegraph.cli.commands import app

    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except TyperException as error:
        sys.exit(f"qcuegraph: {error.format_message()} See --help.")
    except Abort:
        sys.exit(INTERRUPTED)
    except QCueGraphError as error:
        sys.exit(f"qcuegraph: {error}")
    except OSError as error:
        sys.exit(f"qcuegraph: {error.filename or 'error'}: {error.strerror or error}")
