"""A broker and a database of a test's own, which it may kill and start again."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import missing
from tests.fixtures.portal import wait_for


class OwnServer:
    def __init__(self, folder, url, command, ready, death, user=None):
        self.folder, self.url, self.command, self.ready, self.death = folder, url, command, ready, death
        self.user = user

    def start(self):
        log = self.folder / "log"
        with log.open("w") as file:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=file, stderr=file, user=self.user
            )
        wait_for(lambda: self.ready in log.read_text() or self.process.poll() is not None, self.url)
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        self.process.send_signal(self.death)
        self.process.wait(30)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def own_redis():
    """It saves nothing, so each start forgets every task."""
    if not shutil.which("redis-server"):
        missing("redis-server is not on the PATH.")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        tempfile.TemporaryDirectory() as folder,
        OwnServer(Path(folder), f"redis://127.0.0.1:{port}/0", command, "Ready to", signal.SIGKILL) as server,
    ):
        yield server


@contextmanager
def own_postgresql():
    """SIGQUIT ends all of its processes without a checkpoint, so each start recovers from a crash."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        missing("PostgreSQL's initdb is not installed.")
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        create = [initdb, "data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        subprocess.run([*create, "--no-sync"], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        command = [
            Path(initdb).with_name("postgres"),
            "-FD",
            "data",
            "-h",
            "127.0.0.1",
            f"-p{port}",
            "-k",
            "",
        ]
        url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        with OwnServer(Path(folder), url, command, "ready to accept", signal.SIGQUIT, user) as server:
            yield server
