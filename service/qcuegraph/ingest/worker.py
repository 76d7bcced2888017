"""A worker process: runs one pickled call after another from its parent, and ends when the parent does."""

import os
import pickle
import signal
import sys
import traceback

from qcuegraph.errors import ExtractionFailed, QCueGraphError

HEADER_BYTES = 8  # a message's length comes first


def framed(message: object) -> list[bytes]:
    """A message as it goes down a pipe: its length, then its pickle."""
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return [len(body).to_bytes(HEADER_BYTES), body]


def serve(niceness: int) -> None:
    """Reads calls from standard input, and writes their outcomes to standard output."""
    for stop in signal.SIGINT, signal.SIGTERM:  # the parent decides, once its requests have finished
        signal.signal(stop, signal.SIG_IGN)
    os.nice(niceness)
    calls, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not land among the replies
    while header := calls.read(HEADER_BYTES):
        replies.writelines(framed(_outcome(calls.read(int.from_bytes(header)))))
        replies.flush()


def _outcome(call: bytes) -> object:
    function, arguments = pickle.loads(call)
    try:
        return function(*arguments)
    except QCueGraphError as error:
        return error
    except Exception as error:  # noqa: BLE001 - whatever a file provokes must fail that file alone
        traceback.print_tb(error.__traceback__)
        return ExtractionFailed(f"This file could not be read ({type(error).__name__}). Try it in another format.")


if __name__ == "__main__":
    serve(int(sys.argv[1]))
