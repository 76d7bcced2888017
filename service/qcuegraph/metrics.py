"""Every metric. Labels come from closed sets, never from a caller."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

BUCKETS_S = (0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    """One service's metrics, in a registry of their own."""

    def __init__(self) -> None:
        self._started = str(round(time.time()))
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._histogram("request_seconds", "Time to the end of a reply.", "route", "status")
        self.stages = self._histogram("stage_seconds", "Time in a stage of the work.", "stage")
        self.graphs = self._counter("graph_lookups", "Where a graph was found: process, store or miss.", "result")
        self.observations = self._counter("observations", "Observations made.", "strategy", "reason")
        self.tokens = self._counter("image_tokens", "Estimated tokens of pages, and of what was sent.", "use", "image")
        self.answers = self._counter("answers", "Answers given, and schemas filled in.", "escalated")
        self.reader_calls = self._counter("reader_calls", "Calls to the reader, our own and relayed.")
        self.reader_errors = self._counter("reader_errors", "Failed calls to the reader.", "code")
        self.sidecar = self._counter("sidecar_requests", "What the sidecar did, and why.", "action", "reason")
        self.sidecar_files = self._exact_counter(
            "sidecar_files",
            "What became of each image and PDF, and whether its tokens are counted.",
            "reason",
            "counted",
        )
        self.sidecar_tokens = self._exact_counter(
            "sidecar_tokens",
            "Estimated tokens of files as they came, and as they went or in shadow mode would have gone.",
            "mode",
            "model",
            "reason",
            "image",
        )
        trial_labels = "model", "reason", "second"
        self.trials = self._exact_counter("trials", "Requests that were asked twice.", *trial_labels, "result")
        self.trial_fields = self._exact_counter("trial_fields", "Fields of their replies.", *trial_labels, "result")
        self.trial_tokens = self._exact_counter(
            "trial_tokens", "The reader's own counts.", *trial_labels, "call", "kind"
        )
        self.trials_skipped = self._exact_counter("trials_skipped", "Requests drawn but asked only once.", "reason")
        self.pages = self._counter("pages_ingested", "Pages read.")
        self.backlog = Gauge("qcuegraph_backlog", "Documents waiting or being read.", registry=self.registry)
        self.worker_memory = Gauge(
            "qcuegraph_worker_memory_bytes", "Resident memory of the workers.", registry=self.registry
        )
        # Series that count rare events exist from the start, so that the first event shows as an increase.
        for escalated in "true", "false":
            self.answers.labels(escalated)
        for fault in "unreachable", "timeout", "busy", "failed", "cut_off", "refused", "empty":
            self.reader_errors.labels(f"reader_{fault}")

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        """Times a stage. One that raises is not counted."""
        start = time.perf_counter()
        yield
        self.stages.labels(stage).observe(time.perf_counter() - start)

    def count_tokens(self, use: str, page_tokens: int, view_tokens: int) -> None:
        """What pages would have cost as they are, and what their views did."""
        self.tokens.labels(use, "page").inc(page_tokens)
        self.tokens.labels(use, "view").inc(view_tokens)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"qcuegraph_{name}", meaning, labels, registry=self.registry)

    def _exact_counter(self, name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
        """A counter whose growth can be read exactly. Call it with its labels' values to get one series.

        It has the label `started` too, so that a restart begins new series. Prometheus cannot see that a count of 1
        was reset if it is 1 again, and that may be a trial's only disagreement.
        """
        return partial(self._counter(name, meaning, "started", *labels).labels, self._started)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(f"qcuegraph_{name}", meaning, labels, registry=self.registry, buckets=BUCKETS_S)
