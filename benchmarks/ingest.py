"""Scans through POST /documents, beside stock RapidOCR: pages a second, and how much each reads.

With QCUEGRAPH_ONNX_PROVIDER=CUDAExecutionProvider, both run on the GPU.
"""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.timing import files_of, ms, questions_of, resident_mb, times
from qcuegraph.evaluation.measures import holds_answer
from qcuegraph.extraction.sessions import CPU, CUDA
from qcuegraph.graph.text import words
from tests.support.servers import Server


def ingested(server, files):
    """Seconds with every worker busy, and each file's lines."""
    start = time.perf_counter()
    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(server.upload, files.values()))
    seconds = time.perf_counter() - start
    pages = [server.http.get(f"/documents/{document}/pages/1").json()["nodes"] for document in ids]
    for document in ids:
        server.http.delete(f"/documents/{document}")
    return seconds, {name: [node["text"] for node in nodes] for name, nodes in zip(files, pages, strict=True)}


def compared(folder, files, server, peer_name, read):
    read(next(iter(files.values())))
    theirs = {}
    their_times = times(lambda name: theirs.update({name: read(files[name])}), files)
    seconds, ours = ingested(server, files)
    what = f"{len(files)} {folder.name} pages"
    yield (
        f"ingest, both cores, {what}",
        f"{len(files) / seconds:.2f} pages/s, {sum(their_times) / seconds:.1f}×",
        f"{peer_name} {len(files) / sum(their_times):.3f} pages/s",
    )
    alone = sum(times(server.upload, list(files.values())[:12]))
    count = min(12, len(files))
    yield (
        f"one page on an idle service, mean of {count}",
        f"{ms(alone / count)}, {sum(their_times[:12]) / alone:.1f}×",
        f"{peer_name} {ms(sum(their_times[:12]) / count)}",
    )
    examples = questions_of(folder, files)
    golds = [sum(holds_answer(lines[each.file], each.answers) for each in examples) for lines in (ours, theirs)]
    counts = [[Counter(words(" ".join(lines[name]))) for name in files] for lines in (ours, theirs)]
    shared = sum((a & b).total() for a, b in zip(*counts, strict=True)) / sum(each.total() for each in counts[1])
    yield (
        f"gold answers read, of {len(examples)}",
        f"{golds[0]}, and {shared:.1%} of the peer's words",
        f"{peer_name} {golds[1]}",
    )


def stock_ocr(provider):
    from rapidocr import RapidOCR

    if provider not in (CPU, CUDA):
        raise SystemExit(f"QCUEGRAPH_ONNX_PROVIDER: the peer is set up only for {CPU} and {CUDA}.")
    stock = RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.use_cuda": provider == CUDA})
    # It loads a network on its first use, and falls back to the CPU with only a warning.
    stock(np.zeros((64, 64, 3), np.uint8))
    if provider not in stock.text_det.session.session.get_providers():
        raise SystemExit(f"QCUEGRAPH_ONNX_PROVIDER: stock RapidOCR did not start {provider}.")
    return stock


def run(data):
    provider = os.environ.get("QCUEGRAPH_ONNX_PROVIDER", CPU)
    stock = stock_ocr(provider)
    yield "provider, for both", provider, ""
    with Server(workers=2, onnx_provider=provider) as server:
        for name, count in ("docvqa", None), ("sroie", 20):
            yield from compared(
                data / name, files_of(data / name, count), server, "stock RapidOCR", lambda file: stock(file).txts or []
            )
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(server.upload, files_of(data / "funsd", 20).values()))
        yield (
            f"memory of the whole service after {server.metric('pages_ingested_total'):.0f} pages",
            f"{resident_mb(server):.0f} MB",
            "",
        )
