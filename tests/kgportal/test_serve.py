import os
import signal
import socket
import sqlite3
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from tests.fixtures.portal import wait_for

pytestmark = pytest.mark.one_database


def family_of(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def all_ended(processes):
    try:
        return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)
    except psutil.NoSuchProcess:
        return False


def send(portal, task, path):
    portal.python(f"from tests.kgportal.slow_tasks import {task}; {task}.delay({str(path)!r})")
    wait_for(path.exists, f"the task {task}")


@pytest.fixture
def slow_portal(portal):
    portal.env |= {"KGPORTAL_SETTINGS": "tests.kgportal.slow_settings", "KGPORTAL_WORKERS": "1"}
    return portal


def test_it_serves_runs_quick_tasks_beside_long_ones_and_ends_whole(broker, slow_portal, tmp_path):
    server = slow_portal.serve(broker)
    assert "no account yet" in server.output
    assert server.request("GET", "/healthz") == (200, {"status": "ok"})
    assert server.request("GET", "/static/kgportal/portal.css")[0] == 200
    assert server.request("GET", "/api/v1/schema/", token=slow_portal.token())[0] == 200

    send(slow_portal, "hold", tmp_path / "long")
    send(slow_portal, "touch", tmp_path / "quick")
    wait_for((slow_portal.home / "scheduled").exists, "the scheduled task")
    if broker:
        # One of the two cases ends with its worker idle, and the other with it busy.
        (tmp_path / "long").unlink()

    family = family_of(server)
    assert server.stop() == 0
    wait_for(lambda: all_ended(family), "every process to end", seconds=5)
    assert "Traceback" not in server.output


def test_a_connection_stays_open_while_a_client_may_use_it_again(portal):
    with closing(HTTPConnection(urlsplit(portal.serve().url).netloc, timeout=60)) as connection:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        time.sleep(4)  # Left to itself, gunicorn closes it after two or three seconds.
        connection.request("POST", "/api/v1/decisions/")
        assert connection.getresponse().status == 401


def test_workers_give_way_to_the_web_server(portal):
    niceness = {"gunicorn": set(), "worker": set()}
    for process in family_of(portal.serve()):
        for word in niceness.keys() & process.cmdline():
            niceness[word].add(process.nice())
    assert niceness == {"gunicorn": {os.nice(0)}, "worker": {10}}


def test_when_one_process_dies_all_end(portal):
    server = portal.serve()
    family = family_of(server)
    next(process for process in family if "beat" in process.cmdline()).kill()
    assert server.process.wait(30) == 1
    assert "The scheduler was killed by signal 9" in server.output
    wait_for(lambda: all_ended(family), "every process to end", seconds=5)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_workers_alone_run_tasks_and_end_with_their_command(slow_portal, tmp_path, number, status):
    worker = slow_portal.start("worker")
    worker.wait_for_output("starting")
    send(slow_portal, "touch", tmp_path / "quick")
    family = family_of(worker)
    worker.process.send_signal(number)
    assert worker.process.wait(30) == status
    wait_for(lambda: all_ended(family), "every process to end", seconds=30)


def test_a_taken_port_is_named(portal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is already in use" in portal.run("serve", "--port", port, status=1).stderr


def test_tidying_up_keeps_the_messages_that_wait(unused_portal, tmp_path):
    home = tmp_path / "a home with 100%25 é"
    unused_portal.env["KGPORTAL_HOME"] = str(home)
    unused_portal.run("user", "ann", "--no-input")
    unused_portal.python(
        "from kgportal.tasks import app, tidy_up\n"
        "tidy_up.delay(); tidy_up.delay()\n"
        "app.connection_for_read().default_channel.basic_get('quick', no_ack=True)\n"
        "tidy_up()"
    )
    with closing(sqlite3.connect(home / "broker.sqlite3")) as broker:
        assert broker.execute("SELECT visible FROM kombu_message").fetchall() == [(1,)]


def test_the_demo_prints_a_working_password_on_every_start(portal):
    passwords = set()
    for _ in range(2):
        server = portal.serve("", "--demo")
        passwords.add(server.wait_for_output(r"username: demo\n  password: (\S+)")[1])
        server.stop()
    [password] = passwords
    code = "from kgportal.models import User; user = User.objects.get()\n"
    assert portal.python(f"{code}print(user.role, user.check_password({password!r}))") == "admin True"
