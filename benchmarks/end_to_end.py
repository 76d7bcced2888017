"""100 docvqa questions through the sidecar, beside calling the reader with the 1,536 px page.

Needs QCUEGRAPH_READER_URL and QCUEGRAPH_READER_MODEL, for SmolVLM-500M with resizing off. Nothing is cached.
"""

import io
import json
import os
import time

from PIL import Image

from benchmarks.timing import Connection, files_of, questions_of
from qcuegraph.evaluation.measures import anls, estimate
from tests.support.pages import saved
from tests.support.reader import chat
from tests.support.servers import Server

QUESTIONS = int(os.environ.get("BENCHMARK_QUESTIONS", 100))


def at_1536(data):
    image = Image.open(io.BytesIO(data))
    image.thumbnail((1536, 1536), Image.Resampling.LANCZOS)
    return saved(image)


def asking(page, question, model):
    return chat(page, f"{question}\nGive a very brief answer.", model, temperature=0, max_tokens=32)


def run(data):
    url, model = os.environ["QCUEGRAPH_READER_URL"], os.environ["QCUEGRAPH_READER_MODEL"]
    files = files_of(data / "docvqa")
    examples = sorted(questions_of(data / "docvqa", files), key=lambda example: example.file)[:QUESTIONS]
    pages = {name: at_1536(files[name]) for name in {example.file for example in examples}}
    seconds, scores, rewritten = [0, 0], [[], []], 0
    with Server(reader_url=url, reader_profile="smolvlm-unscaled", workers=2) as sidecar:
        for example in examples:  # turn about, so that both meet the same machine
            request = asking(pages[example.file], example.question, model)
            for side, base in enumerate([sidecar.url, url]):
                start = time.perf_counter()
                reply = Connection(base).post("/v1/chat/completions", request)
                seconds[side] += time.perf_counter() - start
                scores[side].append(anls(json.loads(reply.body)["choices"][0]["message"]["content"], example.answers))
                rewritten += reply.headers["x-qcuegraph-action"] == "rewritten"
    count = len(examples)
    gain = estimate([a - b for a, b in zip(*scores, strict=True)], [example.file for example in examples])
    yield (
        f"seconds a question, {count} questions, {rewritten} rewritten",
        f"{seconds[0] / count:.2f}, {seconds[1] / seconds[0]:.2f}× the rate",
        f"direct {seconds[1] / count:.2f}",
    )
    yield (
        "ANLS",
        f"{sum(scores[0]) / count:.3f}; paired {gain.mean:+.3f} ({gain.low:+.2f} to {gain.high:+.2f})",
        f"direct {sum(scores[1]) / count:.3f}",
    )
