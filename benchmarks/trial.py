"""What a trial costs the caller and, with QCUEGRAPH_READER_URL and QCUEGRAPH_READER_MODEL set, what it finds.

That reader is SmolVLM-500M with resizing off, as in `end_to_end`.
"""

import json
import os
import time
from statistics import median

from benchmarks.end_to_end import QUESTIONS, asking, at_1536
from benchmarks.sidecar import PATH
from benchmarks.timing import Connection, files_of, ms, questions_of
from tests.support.reader import ScriptedReader, chat
from tests.support.servers import Server, eventually

SHADOW = {"sidecar_mode": "shadow", "workers": 2}


def one_at_a_time(server, requests, count_done=Server.trials_ended):
    """The seconds that each caller waited. A request is sent once the service has done with the one before."""
    connection, waits = Connection(server.url), []
    for sent, request in enumerate(requests, 1):
        body, start = json.dumps(request).encode(), time.perf_counter()
        connection.post(PATH, body)
        waits.append(time.perf_counter() - start)
        eventually(lambda: count_done(server) >= sent)  # noqa: B023
    return waits


def callers_wait(files):
    reader, requests = ScriptedReader(), [chat(file, prompt_cache_key="never focused") for file in files.values()]
    with Server(reader_url=reader.url, **SHADOW) as server:
        without = median(one_at_a_time(server, requests, lambda server: server.metric("sidecar_requests_total")))
    with Server(reader_url=reader.url, sidecar_trial_share=1, **SHADOW) as server:
        on_trial = median(one_at_a_time(server, requests))
    reader.close()
    return "a new scan from an instant reader, every request on trial", ms(on_trial), f"shadow mode {ms(without)}"


def findings(files, examples, url, model):
    requests = [asking(at_1536(files[example.file]), example.question, model) for example in examples]
    with Server(reader_url=url, reader_profile="smolvlm-unscaled", sidecar_trial_share=1, **SHADOW) as server:
        one_at_a_time(server, requests)

        def agreement(**labels):
            same, compared = (server.metric("trials_total", **labels, **more) for more in ({"result": "same"}, {}))
            return f"{same:.0f} of {compared:.0f}"

        yield (
            f"replies that are the same, of {len(requests)} requests",
            f"focused {agreement(second='rewritten', reason='focus')}; "
            f"compact {agreement(second='rewritten', reason='compact')}",
            f"unchanged {agreement(second='unchanged')}",
        )
        pages, views = (server.metric("image_tokens_total", use="shadow", image=image) for image in ("page", "view"))
        original, second = (
            server.metric("trial_tokens_total", second="rewritten", kind="input", call=call)
            for call in ("original", "second")
        )
        yield (
            "tokens saved",
            f"estimated, of all images {1 - views / pages:.1%}",
            f"the reader's own count, of rewritten prompts {1 - second / original:.1%}",
        )


def run(data):
    files = files_of(data / "docvqa")
    yield callers_wait(files)
    if url := os.environ.get("QCUEGRAPH_READER_URL"):
        examples = sorted(questions_of(data / "docvqa", files), key=lambda example: example.file)[:QUESTIONS]
        yield from findings(files, examples, url, os.environ["QCUEGRAPH_READER_MODEL"])
