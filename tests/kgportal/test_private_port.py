"""The SPARQL store that `serve` hosts has no accounts, so it must be closed to the machine's other users."""

import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from kgportal.serving import oxigraph
from tests.conftest import missing
from tests.fixtures.portal import wait_for


def ask(address):
    with suppress(httpx.TransportError):
        return httpx.get(f"{address}/query", params={"query": "ASK {}"}, trust_env=False).json()["boolean"]


@pytest.fixture
def store(settings, tmp_path):
    settings.KGPORTAL_HOME = tmp_path
    with oxigraph.hosting() as [service], subprocess.Popen(service.command, stderr=subprocess.PIPE) as server:
        try:
            wait_for(lambda: ask(oxigraph.address()), "the store")
            yield psutil.Process(server.pid)
        finally:
            server.kill()


def test_a_request_needs_the_secret_that_the_home_folder_holds(store):
    address = urlsplit(oxigraph.address())
    assert ask(f"http://{address.netloc}") is None
    assert ask(f"http://{address.netloc}/{'0' * 64}") is None


def test_the_servers_own_port_is_in_another_network(store):
    if subprocess.run(["sh", "-c", "unshare -n true || unshare -Urn true"], check=False).returncode:
        missing("This system gives no network namespace.")
    assert Path(f"/proc/{store.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()


def test_the_relay_ends_with_the_server(store):
    [relay] = store.children()
    store.kill()
    wait_for(lambda: not relay.is_running() or relay.status() == psutil.STATUS_ZOMBIE, "the relay's end")
