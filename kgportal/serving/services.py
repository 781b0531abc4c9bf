"""The web server, the workers and the scheduler, as the supervisor starts them."""

import errno
import os
import socket
import sys
from dataclasses import replace
from http.client import HTTPConnection, HTTPException

from django.conf import settings

from kgportal.celery import LONG, QUICK, app
from kgportal.errors import PortalError
from kgportal.serving.supervisor import Service

WORKER_MEMORY_KB = 500_000
KEEP_ALIVE_SECONDS = 310
"""Longer than clients and proxies keep an idle connection: a request sent as the server closes it is lost."""


def listen(host: str, port: int) -> socket.socket:
    """Takes the port before anything slow happens, so that a clash shows at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PortalError(
                f"Port {port} is already in use on {host}. Choose another with --port."
            ) from None
        raise PortalError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def local_address(listener: socket.socket) -> str:
    """The host and port at which this machine reaches the listener, as a URL spells them."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def answers(listener: socket.socket) -> bool:
    connection = HTTPConnection(local_address(listener), timeout=1)
    try:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def prepare_queues() -> None:
    """Fails early if the broker is down. On SQLite, workers would also race to create the tables."""
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=1, interval_start=0.5)
        for name in (LONG, QUICK):
            app.amqp.queues[name](connection.default_channel).declare()


def web_server(listener: socket.socket, host: str, metrics: str) -> Service:
    """Its processes add up their counts in the folder `metrics`."""
    options = [
        f"--bind=fd://{listener.fileno()}",
        f"--workers={settings.KGPORTAL_WEB_WORKERS}",
        "--threads=4",
        "--timeout=120",
        "--graceful-timeout=5",
        f"--keep-alive={KEEP_ALIVE_SECONDS}",
        "--limit-request-line=8190",
        "--log-level=warning",
        "--no-control-socket",
        "--preload",
    ]
    names = [host, local_address(listener).rpartition(":")[0]]
    if host in ("0.0.0.0", "::"):
        names.append(socket.gethostname())
    environment = _environment() | {
        "KGPORTAL_ALLOWED_HOSTS": ",".join([*settings.ALLOWED_HOSTS, *names]),
        "PROMETHEUS_MULTIPROC_DIR": metrics,
    }
    return Service(
        "web server", _python("gunicorn", *options, "kgportal.wsgi"), environment, (listener.fileno(),)
    )


def workers() -> list[Service]:
    long = [f"--concurrency={settings.KGPORTAL_WORKERS}", f"--max-memory-per-child={WORKER_MEMORY_KB}"]
    return [
        _worker("worker", LONG, *long),
        _worker("worker for quick tasks", QUICK, "--pool=threads", "--concurrency=2"),
    ]


def scheduler() -> Service:
    return _celery("scheduler", "beat")


def _worker(name: str, queue: str, *options: str) -> Service:
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    worker = _celery(name, "worker", f"--queues={queue}", f"--hostname={queue}@%h", *alone, *options)
    return replace(worker, background=True)


def _celery(name: str, *arguments: str) -> Service:
    # Celery's warning about root concerns pickled tasks, and these are JSON.
    environment = _environment() | {"PYTHONWARNINGS": "ignore:You're running the worker with superuser"}
    return Service(name, _python("celery", "--app=kgportal.celery", "--quiet", *arguments), environment)


def _python(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def _environment() -> dict[str, str]:
    """Makes a service run this code on this portal, whether or not kgportal is installed."""
    path = filter(None, [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")])
    return {"KGPORTAL_HOME": str(settings.KGPORTAL_HOME), "PYTHONPATH": os.pathsep.join(path)}
