"""Tasks that outlast RabbitMQ's `consumer_timeout`, on a node of the test's own."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from tests.conftest import missing
from tests.fixtures.portal import wait_for

pytestmark = pytest.mark.one_database

GRAPH = "https://example.org/graph"


@dataclass
class Node:
    url: str
    log: Path

    def time_outs(self):
        return self.log.read_text().count("has timed out waiting for delivery acknowledgement")

    def wait_for_time_outs(self, count):
        wanted = self.time_outs() + count
        wait_for(lambda: self.time_outs() >= wanted, "RabbitMQ to close the channel")


def free_ports(count):
    with ExitStack() as probes:
        return [
            probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


@pytest.fixture
def rabbitmq(tmp_path_factory):
    """Ask for it before `portal`, so that it outlasts the server."""
    # Debian's command on the PATH is a wrapper that runs the machine's own node.
    server = shutil.which("rabbitmq-server", path=f"/usr/lib/rabbitmq/bin:{os.environ['PATH']}")
    if not (server and shutil.which("epmd")):
        missing("RabbitMQ is not installed.")
    folder, (amqp, erlang, epmd) = tmp_path_factory.mktemp("rabbitmq"), free_ports(3)
    (folder / "rabbitmq.conf").write_text(
        f"listeners.tcp.1 = 127.0.0.1:{amqp}\ndistribution.listener.interface = 127.0.0.1\n"
        "consumer_timeout = 2000\n"
    )
    environment = {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(folder),
        "ERL_EPMD_PORT": str(epmd),
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "RABBITMQ_NODENAME": "test@localhost",
        "RABBITMQ_DIST_PORT": str(erlang),
        "RABBITMQ_CONF_ENV_FILE": str(folder / "none.conf"),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder),
        "RABBITMQ_LOGS": "-",
        # The time-out is checked at each tick, by default once a minute.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-rabbit channel_tick_interval 250 +sbwt none",
    }
    node = Node(f"amqp://guest:guest@127.0.0.1:{amqp}//", folder / "output")

    def is_up():
        assert process.poll() is None, node.log.read_text()
        return "Server startup complete" in node.log.read_text()

    with ExitStack() as running, node.log.open("w") as log:
        # Left to the node, Erlang's port mapper would start as a daemon and outlast the test.
        for command in ("epmd", server):
            process = subprocess.Popen(
                [command], env=environment, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )
            running.callback(end, process)
        wait_for(is_up, "RabbitMQ", 180)
        yield node


def end(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def test_tasks_that_outlast_the_time_out_stop_nothing_and_run_once(rabbitmq, portal):
    portal.env |= {"KGPORTAL_SETTINGS": "tests.kgportal.rabbitmq_settings", "KGPORTAL_WORKERS": "2"}
    token, log = portal.token(), portal.home / "started"
    for name in ("started", "first", "second", "run"):
        (portal.home / name).touch()
    server = portal.serve(rabbitmq.url)

    def send(*names):
        portal.python(f"from tests.kgportal.rabbitmq_tasks import attend\nfor n in {names}: attend.delay(n)")

    def started():
        assert server.process.poll() is None, server.output
        return sorted(log.read_text().split())

    # Both processes are busy, so the worker holds the next message without acknowledging it.
    send("first", "second", "waiting")
    wait_for(lambda: started() == ["first", "second"], "both processes to be busy")
    rabbitmq.wait_for_time_outs(3)
    (portal.home / "first").unlink()
    (portal.home / "second").unlink()
    wait_for(lambda: "waiting" in started(), "the task that waited")

    # A submission is acknowledged only after its load, so its message comes again meanwhile.
    assert server.request("POST", "/api/v1/graphs/", token, {"iri": GRAPH})[0] == 201
    submitted = httpx.post(
        f"{server.url}/api/v1/submissions/",
        params={"graph": GRAPH},
        content=f"<{GRAPH}/a> <{GRAPH}/b> <{GRAPH}/c> .",
        headers={"Authorization": f"Token {token}", "Content-Type": "text/turtle"},
        timeout=60,
        trust_env=False,
    )
    run = f"/api/v1/runs/{submitted.json()['runs'][0]['id']}/"
    wait_for(lambda: "run" in started(), "the submission's run")
    rabbitmq.wait_for_time_outs(1)
    send("later")
    wait_for(lambda: "later" in started(), "a task beside the run")
    (portal.home / "run").unlink()
    wait_for(lambda: server.request("GET", run, token)[1]["status"] == "succeeded", "the run to succeed")

    send("last")
    wait_for(lambda: "last" in started(), "a task after the run")
    assert started() == ["first", "last", "later", "run", "second", "waiting"]
    assert server.request("GET", "/healthz") == (200, {"status": "ok"})
