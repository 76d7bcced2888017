"""Fuzzes the parsers under a cap on memory: python -m tests.fuzz SECONDS [TARGET ...]

Each target runs for SECONDS. The first seed that fails in each place is printed, and belongs in test_seeds.py.
"""

import itertools
import resource
import sys
import time
import traceback
from random import Random

from tests.fuzz.targets import TARGETS

MAX_DATA_BYTES = 2 << 30
SLOW_S = 2

resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
seconds, *names = sys.argv[1:]
failures = set()
for target in [target for target in TARGETS if not names or target.__name__ in names]:
    deadline = time.monotonic() + float(seconds)
    for seed in itertools.count():
        if (start := time.monotonic()) > deadline:
            break
        try:
            target(Random(seed))
            assert seed < 10 or time.monotonic() - start < SLOW_S, "slow"
        except Exception as error:  # noqa: BLE001 - which is what is sought
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{frame.filename}:{frame.lineno}") not in failures:
                failures.add(place)
                print(f"{target.__name__}, seed {seed}: {error!r:.200} at {place}", flush=True)
    print(f"{target.__name__}: {seed} inputs", flush=True)
sys.exit(bool(failures))
