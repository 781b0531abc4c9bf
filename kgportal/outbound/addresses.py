"""Checking and editing URLs, host names and IP addresses. Nothing here opens a socket or resolves a name."""

from collections.abc import Callable, Iterable, Mapping
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import parse_qsl, quote, unquote_plus, urlencode, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")
# `is_global` lets these through: some in older Pythons, and the last is Azure's host agent.
NOT_PUBLIC = [ip_network(text) for text in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]


def is_public(address: str) -> bool:
    """Whether an IP address belongs to the open internet."""
    ip = _unwrapped(address)
    if isinstance(ip, IPv6Address) and (ip not in GLOBAL_UNICAST or ip.teredo):
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in NOT_PUBLIC)


def in_networks(address: str, entries: Iterable[str]) -> bool:
    """Whether an IP address is one of the entries, or lies in one that is a network such as 10.1.0.0/16."""
    ip = _unwrapped(address)
    for entry in entries:
        try:
            if ip in ip_network(entry, strict=False):
                return True
        except ValueError:
            continue
    return False


def is_listed(url: str, entries: Iterable[str]) -> bool:
    """Whether an entry names an address's host: `host` or `*.domain`, perhaps with a scheme or a port."""
    scheme, host, port = origin(url)
    for entry in entries:
        try:
            wanted = urlsplit(entry if "://" in entry else f"//{entry}")
            if wanted.scheme not in ("", scheme) or wanted.port not in (None, port):
                continue
        except ValueError:
            continue
        name = (wanted.hostname or "").rstrip(".")
        if name in (host, "*") or (name.startswith("*.") and host.endswith(name[1:])):
            return True
    return False


def origin(url: str) -> tuple[str, str, int | None]:
    parts = urlsplit(url)
    return parts.scheme, (parts.hostname or "").rstrip("."), parts.port or DEFAULT_PORTS.get(parts.scheme)


def shares_credentials(home: str, url: str) -> bool:
    """Whether credentials meant for `home` may go to `url`: the same origin, or its upgrade to HTTPS."""
    first, second = origin(home), origin(url)
    return first == second or (first, second) == (("http", first[1], 80), ("https", first[1], 443))


def parameters(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def with_query(url: str, query: Mapping[str, str | list[str]]) -> str:
    """The address with these parameters set. The others keep their spelling, which a signature may cover."""
    if not query:
        return url
    parts = urlsplit(without_parameters(url, lambda name, value: name in query))
    added = urlencode(query, doseq=True, quote_via=quote)
    return parts._replace(query="&".join(filter(None, [parts.query, added]))).geturl()


def without_parameters(url: str, unwanted: Callable[[str, str], bool]) -> str:
    parts = urlsplit(url)
    kept = [
        pair for pair in parts.query.split("&") if not unwanted(*map(unquote_plus, pair.partition("=")[::2]))
    ]
    return parts._replace(query="&".join(kept)).geturl()


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 address stands for, if it does."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    if ip in NAT64:
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip
