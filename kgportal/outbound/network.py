"""The guard against server-side request forgery: sockets that reach only permitted addresses, in time."""

import logging
import socket
import ssl
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import httpcore

from kgportal.outbound.addresses import in_networks, is_public

# At debug level it logs the headers of replies, where a redirect can repeat a credential.
logging.getLogger("httpcore").setLevel(logging.INFO)


class PrivateAddressError(Exception):
    pass


class DeadlineError(Exception):
    pass


@dataclass
class Network(httpcore.NetworkBackend):
    networks: list[str]
    """Private addresses and networks that may be reached."""
    exempt: bool = False
    """Whether the current request may reach any address."""
    deadline: float = 0

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        try:
            found = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError("the host's name is not known") from error
        failure: Exception = PrivateAddressError()
        for address in found:
            if self.exempt or is_public(address) or in_networks(address, self.networks):
                try:
                    # By number: a second look-up of the name could give another address.
                    stream = httpcore.SyncBackend().connect_tcp(address, port, self.within(timeout))
                except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                    failure = error
                else:
                    return TimedStream(stream, self)
        raise failure

    def within(self, timeout: float | None) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise DeadlineError
        return min(timeout or left, left)


@dataclass
class TimedStream(httpcore.NetworkStream):
    """A time-out alone starts afresh with each byte, so a dripping server would never meet it."""

    stream: httpcore.NetworkStream
    network: Network

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.stream.read(max_bytes, self.network.within(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self.stream.write(buffer, self.network.within(timeout))

    def close(self) -> None:
        self.stream.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        secured = self.stream.start_tls(ssl_context, server_hostname, self.network.within(timeout))
        return TimedStream(secured, self.network)

    def get_extra_info(self, info: str) -> Any:
        return self.stream.get_extra_info(info)
