"""Prints the table of measurements: python -m benchmarks DATA [PART ...]

DATA holds the public sets. Run it from the repository's root, on an idle machine, with the `test` and `bench` extras.
"""

import argparse
import importlib
import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

USUAL = ["observe", "views", "extract", "sidecar", "startup", "ingest", "pdfs", "needs"]
# Each of these takes minutes, or needs more, which its module names.
SLOW = [
    "reading",
    "large_pages",
    "traffic",
    "compact",
    "easyocr",
    "photos",
    "end_to_end",
    "trial",
    "limits",
    "soak",
    "dashboard",
]

parser = argparse.ArgumentParser(description=__doc__, epilog=f"Parts: {' '.join(USUAL)}; if named, {' '.join(SLOW)}.")
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="*")
arguments = parser.parse_args()

print("| Measure | Ours | Peer or baseline |\n| --- | --- | --- |")
for part in arguments.parts or USUAL:
    for row in importlib.import_module(f"benchmarks.{part}").run(arguments.data.resolve()):
        print(f"| {' | '.join(row)} |", flush=True)
