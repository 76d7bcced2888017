"""Runs the HTTP process, or a queue worker with its probes, until it is told to stop."""

import asyncio
import gc
import ipaddress
import logging
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from qcuegraph.api.browsers import AllowedHosts
from qcuegraph.api.logs import log_as_json
from qcuegraph.errors import BadSetting, QCueGraphError
from qcuegraph.service import Service
from qcuegraph.settings import Settings

DRAIN_S = 100  # for requests in flight, and again for accepted documents
LISTEN_BACKLOG = 2048
KEEP_ALIVE_S = 75  # longer than load balancers keep an idle connection, so that they are the ones to close it
WORKER_START_S = 0.02  # enough for the OCR workers to be started
GC_THRESHOLD = 10_000  # new objects between collections. With Python's default, one runs every few requests
# After which the event loop may claim Python's lock from a thread. The wait starts again whenever that thread lets go
# and takes it back, as NumPy does every few milliseconds, so with Python's default it could last for hundreds.
SWITCH_INTERVAL_S = 0.0005
SPARE_JOBS = 1  # that a queue worker takes beyond its OCR processes, so that one is fetched while the others are read

log = logging.getLogger(__name__)


def run(settings: Settings, host: str, port: int, *, as_worker: bool = False) -> None:
    """Serves until SIGINT or SIGTERM, and then lets accepted work finish."""
    if as_worker and not settings.queue_url:
        raise BadSetting("A worker takes its jobs from a queue. Set QCUEGRAPH_QUEUE_URL and QCUEGRAPH_REDIS_URL.")
    listener = _listen(host, port, may_leave_loopback=as_worker or bool(settings.api_keys) or settings.allow_anonymous)
    log_as_json(settings.log_level)
    with asyncio.Runner(loop_factory=uvicorn.Config("", log_config=None).get_loop_factory()) as runner:
        runner.run(_serve(settings, listener, _allowed_hosts(settings, host, listener), as_worker))


def _listen(host: str, port: int, may_leave_loopback: bool) -> socket.socket:
    try:
        addresses = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, *_, address = min(addresses)  # IPv4 sorts before IPv6
        if not may_leave_loopback and not ipaddress.ip_address(address[0]).is_loopback:
            raise BadSetting(
                f"Refusing to listen on {host} without keys. Set QCUEGRAPH_API_KEYS, "
                "or QCUEGRAPH_ALLOW_ANONYMOUS=true if something else guards the service."
            )
        return socket.create_server(address, family=family, backlog=LISTEN_BACKLOG)
    except OSError as error:
        raise BadSetting(f"Cannot listen on {host}:{port}: {error.strerror}") from None


def _allowed_hosts(settings: Settings, host: str, listener: socket.socket) -> AllowedHosts | None:
    """None where any name will do: keys guard the service, or it is open to a network whose names it was not told."""
    is_on_loopback = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    if settings.api_keys or not (is_on_loopback or settings.allowed_hosts):
        return None
    return AllowedHosts([host, *settings.allowed_hosts])


async def _serve(settings: Settings, listener: socket.socket, hosts: AllowedHosts | None, as_worker: bool) -> None:
    async with Service(settings) as service:
        warming = asyncio.create_task(service.warm_up(as_worker=as_worker))
        await asyncio.sleep(WORKER_START_S)  # the workers load their models while this process imports its routes
        warm = asyncio.Event()  # never set if the warm-up fails, though the server answers for a moment longer
        server = _http_server(service, is_ready=warm.is_set, hosts=hosts, probes_only=as_worker)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await warming
        except QCueGraphError:
            server.should_exit = True
            await serving
            raise
        warm.set()
        host, port = listener.getsockname()[:2]
        log.info("Ready on http://%s:%d", host, port)
        tasks = [serving]
        if as_worker and service.queue:
            tasks.append(asyncio.create_task(service.queue.consume(service.ocr_pool.size + SPARE_JOBS)))
        await _until_one_ends(tasks, service)


def _http_server(
    service: Service, is_ready: Callable[[], bool], hosts: AllowedHosts | None, probes_only: bool
) -> uvicorn.Server:
    """Also readies the process for serving: its signals, its threads and its garbage collector."""
    from qcuegraph.api.app import create_app

    config = uvicorn.Config(
        create_app(service, is_ready, hosts=hosts, probes_only=probes_only),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=DRAIN_S,
        backlog=LISTEN_BACKLOG,
    )
    for stop in signal.SIGINT, signal.SIGTERM:  # uvicorn raises the signal again when it is done
        signal.signal(stop, lambda *_: None)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.set_threshold(GC_THRESHOLD)
    gc.freeze()  # what start-up made is never garbage, and scanning it would stall requests
    return uvicorn.Server(config)


async def _until_one_ends(tasks: list[asyncio.Task[None]], service: Service) -> None:
    """Then stops the other, lets accepted documents finish, and raises the first one's error if it had any."""
    done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in running:
        task.cancel()
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAIN_S):
            await asyncio.gather(*running, service.jobs.finish(), return_exceptions=True)
    done.pop().result()
