"""Oxigraph's server, which holds the SPARQL index, and how the portal's other processes find it."""

import fcntl
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from django.conf import settings

from kgportal.serving import private_port
from kgportal.serving.supervisor import Service


def command(*arguments: str) -> list[str]:
    return [str(Path(sysconfig.get_path("scripts"), "oxigraph")), *arguments]


def free_address() -> str:
    return f"127.0.0.1:{private_port.free_port()}"


def address() -> str | None:
    """The store that a setting names, else the one that a running `serve` hosts."""
    if settings.KGPORTAL_OXIGRAPH_URL:
        return settings.KGPORTAL_OXIGRAPH_URL
    try:
        with (_folder() / "address").open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read() or None
    except FileNotFoundError:
        pass
    # Without its host's lock the file is a leftover, and the port may be another program's by now.
    return None


@contextmanager
def hosting() -> Iterator[list[Service]]:
    """The server to start, unless the portal has one already. Its address holds until the block ends."""
    if address():
        yield []
        return
    folder = _folder()
    folder.mkdir(exist_ok=True)
    options = [f"--location={folder / 'store'}", f"--timeout-s={settings.KGPORTAL_SPARQL_TIMEOUT}"]
    with (folder / "address").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(f"http://{free_address()}/{token_hex()}", end="", file=file, flush=True)
        server = [sys.executable, "-P", "-m", private_port.__name__, file.name, *command("serve", *options)]
        yield [
            Service(
                "SPARQL store",
                server,
                essential=False,
                log=folder / "oxigraph.log",
                kill_switch=folder / "restart",
            )
        ]


def restart() -> None:
    """Have `serve` start its store anew. A store that a setting names is its operator's to restart."""
    if address() and not settings.KGPORTAL_OXIGRAPH_URL:
        (_folder() / "restart").touch()


def _folder() -> Path:
    return settings.KGPORTAL_HOME / "sparql"
