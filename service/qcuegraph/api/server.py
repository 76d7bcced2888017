"""Runs the HTTP process, or a queue worker with its probes, until it is told to stop."""

import asyncio
import gc
import ipaddress
import logging
import signal
import socket
from contextlib import suppress

import uvicorn

from qcuegraph.api.logs import log_as_json
from qcuegraph.errors import BadSetting
from qcuegraph.pipeline.service import Service
from qcuegraph.settings import Settings

DRAIN_S = 100  # for requests in flight, and again for accepted documents
BACKLOG = 2048

log = logging.getLogger(__name__)


def run(settings: Settings, host: str, port: int, *, as_worker: bool = False) -> None:
    if as_worker and not settings.queue_url:
        raise BadSetting("A worker takes its jobs from a queue. Set QCUEGRAPH_QUEUE_URL and QCUEGRAPH_REDIS_URL.")
    listener = _listen(host, port, guarded=as_worker or bool(settings.api_keys) or settings.allow_anonymous)
    log_as_json(settings.log_level)
    with asyncio.Runner(loop_factory=uvicorn.Config("", log_config=None).get_loop_factory()) as runner:
        runner.run(_serve(settings, listener, as_worker))


def _listen(host: str, port: int, guarded: bool) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM))
        if not guarded and not ipaddress.ip_address(address[0]).is_loopback:
            raise BadSetting(
                f"Refusing to listen on {host} without keys. Set QCUEGRAPH_API_KEYS, "
                "or QCUEGRAPH_ALLOW_ANONYMOUS=true if something else guards the service."
            )
        return socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        raise BadSetting(f"Cannot listen on {host}:{port}: {error.strerror}") from None


async def _serve(settings: Settings, listener: socket.socket, as_worker: bool) -> None:
    async with Service(settings) as service:
        # With a queue, OCR is the workers' job, and this process starts its own only for the sidecar.
        warming = asyncio.create_task(service.warm_up() if as_worker or not service.queue else asyncio.sleep(0))
        await asyncio.sleep(0.02)  # the workers load their models while this process imports its routes
        from qcuegraph.api.app import create_app

        app = create_app(service, warming.done, probes_only=as_worker)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, proxy_headers=False, server_header=False, lifespan="off", ws="none",
            timeout_keep_alive=75, timeout_graceful_shutdown=DRAIN_S, backlog=BACKLOG,
        )  # fmt: skip
        server = uvicorn.Server(config)
        for stop in signal.SIGINT, signal.SIGTERM:  # uvicorn raises the signal again when it is done
            signal.signal(stop, lambda *_: None)
        gc.set_threshold(10_000)
        gc.freeze()  # what start-up made is never garbage, and scanning it would stall requests
        serving = asyncio.create_task(server.serve([listener]))
        await warming
        host, port = listener.getsockname()[:2]
        log.info("Ready on http://%s:%d", host, port)
        tasks = [serving]
        if as_worker and service.queue:
            tasks.append(asyncio.create_task(service.queue.consume(service.pool.size + 1)))
        done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in running:
            task.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_S):
                await asyncio.gather(*running, service.ingest.finish(), return_exceptions=True)
        done.pop().result()
