"""A worker process: runs one pickled call after another from its parent, and ends when the parent does."""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from types import SimpleNamespace

from qcuegraph.errors import ExtractionFailed, QCueGraphError
from qcuegraph.extraction.pillow_limit import lift_pillows_limit

HEADER_BYTES = 8  # a reply's length comes first


def pickled(message: object) -> list[bytes]:
    """A message's pickle, in parts. A file's bytes are a part of their own, and are not copied."""
    parts: list[bytes] = []
    pickle.dump(message, SimpleNamespace(write=parts.append), pickle.HIGHEST_PROTOCOL)
    return parts


def serve(niceness: int) -> None:
    """Reads calls from standard input, and writes their outcomes to standard output."""
    for stop in signal.SIGINT, signal.SIGTERM:  # the parent decides, once its requests have finished
        signal.signal(stop, signal.SIG_IGN)
    if hasattr(os, "nice"):  # which Windows lacks
        os.nice(niceness)
    lift_pillows_limit()
    calls, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not land among the replies
    with calls, replies:
        while calls.peek(1):
            reply = pickled(_outcome(*pickle.load(calls)))
            replies.writelines([sum(memoryview(part).nbytes for part in reply).to_bytes(HEADER_BYTES), *reply])
            replies.flush()
            del reply  # which may be large, while the next call may be long in coming


def _outcome(function: Callable[..., object], arguments: tuple[object, ...]) -> object:
    try:
        return function(*arguments)
    except QCueGraphError as error:
        return error
    except Exception as error:  # noqa: BLE001 - whatever a file provokes must fail that file alone
        traceback.print_tb(error.__traceback__)
        return ExtractionFailed(f"This file could not be read ({type(error).__name__}). Try it in another format.")


if __name__ == "__main__":
    serve(int(sys.argv[1]))
