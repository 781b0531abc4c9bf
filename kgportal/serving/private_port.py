"""Runs an HTTP server that has no accounts, so that the machine's other users cannot reach it.

Any user can connect to a loopback port. The server therefore gets a network namespace of its own, and a
relay passes it only the requests whose path starts with a secret.

    python -m kgportal.serving.private_port FILE COMMAND…

FILE holds the address to listen at, `http://HOST:PORT/SECRET`. COMMAND gets `--bind=HOST:PORT` added.
"""

import ctypes
import fcntl
import hmac
import os
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def main(file: str, *command: str) -> None:
    address = urlsplit(Path(file).read_text())
    listener = socket.create_server((address.hostname, address.port))
    try:
        _leave_network()
    except OSError as error:
        print(f"Other users of this machine can reach this server: {error}.", file=sys.stderr, flush=True)
    inner = ("127.0.0.1", free_port())
    # The server keeps this process's id, and its end closes the pipe, which ends the relay.
    ended, alive = os.pipe()
    if os.fork():
        os.set_inheritable(alive, True)
        os.execv(command[0], [*command, "--bind={}:{}".format(*inner)])
    os.close(alive)
    Thread(target=_accept, args=(listener, address.path.encode(), inner), daemon=True).start()
    os.read(ended, 1)
    os._exit(0)


def _leave_network() -> None:
    """Sockets that are open stay in the machine's network."""
    # Only root may do so without a user namespace.
    flags = CLONE_NEWNET | (CLONE_NEWUSER if os.geteuid() else 0)
    if sys.platform != "linux" or _is_restricted() or ctypes.CDLL(None).unshare(flags):
        raise OSError("this system gives it no network namespace")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _is_restricted() -> bool:
    """Ubuntu's AppArmor would grant the namespace, but not the right to switch its loopback on."""
    switch = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
    return bool(os.geteuid()) and switch.exists() and switch.read_text().strip() == "1"


def _accept(listener: socket.socket, secret: bytes, inner: tuple[str, int]) -> None:
    while True:
        with suppress(OSError):  # Such as too many connections, for the moment.
            Thread(target=_relay, args=(listener.accept()[0], secret, inner), daemon=True).start()


def _relay(client: socket.socket, secret: bytes, inner: tuple[str, int]) -> None:
    """One request for each connection: a second would reach the server with the secret in its path."""
    with suppress(OSError), client, client.makefile("rb", buffering=0) as head:
        client.settimeout(10)
        method, _, target = head.readline(1 << 16).partition(b" ")
        if not hmac.compare_digest(target[: len(secret)], secret):
            return
        client.settimeout(None)
        with socket.create_connection(inner) as server:
            server.sendall(method + b" " + target[len(secret) :])
            sending = Thread(target=_copy, args=(client, server), daemon=True)
            sending.start()
            _copy(server, client)
            sending.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(*sys.argv[1:])
