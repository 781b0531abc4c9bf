import gzip
import json
import logging
import shutil
import socket
import ssl
import subprocess
import time
import tracemalloc
import zlib

import pytest

from kgportal.outbound import OutboundError
from kgportal.outbound import client as client_module
from kgportal.outbound.client import Client, Credentials, Limits
from tests.conftest import missing
from tests.fixtures.web import Answer, redirect

GZIP = {"Content-Encoding": "gzip"}


def get(server, answer, **limits):
    server.routes["/"] = answer
    with Client(trusted=True, limits=Limits(**limits)) as client:
        return client.get(server.url())


@pytest.fixture
def waits(monkeypatch):
    """The client's pauses, on a clock that jumps over them."""
    taken = []

    class Clock:
        sleep = taken.append

        @staticmethod
        def monotonic():
            return time.monotonic() + sum(taken)

    monkeypatch.setattr(client_module, "time", Clock)
    return taken


def test_get_and_post(web_server):
    web_server.routes["/"] = lambda request: Answer({**request.query, **json.loads(request.body or "{}")})
    with Client(trusted=True) as client:
        assert client.get(web_server.url("/?a=1"), query={"b": "é &"}).json() == {"a": "1", "b": "é &"}
        assert client.post(web_server.url(), json={"c": 3}).json() == {"c": 3}


def test_https_verifies_the_certificate_against_the_name(start_web_server, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        missing("openssl is not installed.")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=DNS:localhost"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server = start_web_server(tls)
    server.routes["/"] = Answer("ok")
    by_name = f"https://localhost:{server.server_port}/"
    with Client(trusted=True, limits=Limits(attempts=1)) as client:
        with pytest.raises(OutboundError, match="certificate verify failed"):
            client.get(by_name)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert client.get(by_name).content == b"ok"
        with pytest.raises(OutboundError, match="mismatch"):
            client.get(server.url())


def test_a_retried_download_replaces_the_part_that_came(web_server, tmp_path):
    web_server.routes["/"] = [Answer("a long start", headers={"Content-Length": 99}), Answer("whole")]
    with Client(trusted=True) as client, (tmp_path / "body").open("w+b") as file:
        client.get(web_server.url(), into=file)
    assert (tmp_path / "body").read_bytes() == b"whole"


@pytest.mark.parametrize(
    "answer",
    [
        Answer("half", headers={"Content-Length": 8}),
        Answer(
            raw=lambda out: out.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nha\r\n")
        ),
        Answer(gzip.compress(b"whole")[:-4], headers=GZIP),
        Answer(raw=lambda out: None),
    ],
)
def test_a_cut_off_body_is_an_error(web_server, answer):
    with pytest.raises(OutboundError, match="cut off"):
        get(web_server, answer)


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("deflate", zlib.compress),
        ("UTF-8", bytes),
    ],
)
def test_content_encodings(web_server, encoding, pack):
    data = b"0123456789" * 300_000
    assert get(web_server, Answer(pack(data), headers={"Content-Encoding": encoding})).content == data


@pytest.mark.parametrize(
    "answer", [Answer("x" * 101), Answer(raw=lambda out: out.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 101))]
)
def test_size_limit(web_server, answer):
    with pytest.raises(OutboundError, match="over the limit"):
        get(web_server, answer, max_bytes=100)


def test_a_compressed_body_is_not_unpacked_beyond_the_limit(web_server):
    answer = Answer(gzip.compress(bytes(40 << 20)), headers=GZIP)
    tracemalloc.start()
    try:
        with pytest.raises(OutboundError, match="over the limit"):
            get(web_server, answer, max_bytes=1 << 20)
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_a_silent_server(web_server):
    with pytest.raises(OutboundError, match=r"silent for 0\.05 seconds"):
        get(web_server, Answer(raw=lambda out: time.sleep(1)), timeout=0.05, attempts=1)


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_server_meets_the_deadline(web_server, start):
    def drip(out):
        out.write(start)
        for _ in range(500):
            out.write(b"x")
            time.sleep(0.01)

    with pytest.raises(OutboundError, match=r"within 0\.2 seconds"):
        get(web_server, Answer(raw=drip), deadline=0.2)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "Mon, 01 Jan 2001 00:00:09 GMT", "Date": "Mon, 01 Jan 2001 00:00:00 GMT"}, 9),
        ({"Retry-After": "soon"}, 1),
    ],
)
def test_retry_after(web_server, waits, headers, seconds):
    assert get(web_server, [Answer("busy", 503, headers), Answer("ok")], first_wait=1).content == b"ok"
    assert sum(waits) == pytest.approx(seconds, abs=0.5)


def test_retry_after_is_bounded_by_the_deadline_and_ignored_on_success(web_server, waits):
    with pytest.raises(OutboundError, match=r"429 Too Many Requests, .* 600 seconds"):
        get(web_server, Answer(status=429, headers={"Retry-After": "600"}), deadline=500)
    get(web_server, Answer("ok", headers={"Retry-After": "60"}))
    assert waits == []


NOON = {"Date": "Sun, 01 Mar 2020 12:00:00 GMT"}
NOON_UNIX = 1583064000


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        (Answer(status=403, headers={"Retry-After": "3"}), 3),
        (
            Answer(status=403, headers={"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": NOON_UNIX + 900}),
            900,
        ),
        (Answer(status=429, headers={"X-RateLimit-Reset": (NOON_UNIX + 20) * 1000}), 20),
        (Answer(status=429, headers={"RateLimit-Remaining": "0", "RateLimit-Reset": "12"}), 12),
        (Answer(status=429), 60),
        (Answer({"message": "You have exceeded a secondary rate limit."}, 403), 60),
        (
            Answer(status=429, headers={"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": NOON_UNIX + 900}),
            60,
        ),
    ],
)
def test_a_rate_limit_is_waited_out(web_server, waits, refusal, seconds):
    refusal.headers |= NOON
    reply = get(web_server, [refusal, Answer("ok")], first_wait=1)
    assert (reply.content, reply.retried, reply.lost_reply) == (b"ok", True, False)
    assert sum(waits) == pytest.approx(seconds, abs=0.5)


def test_a_real_403_is_no_rate_limit_though_it_carries_the_headers(web_server, waits):
    headers = {"Retry-After": "60", "X-RateLimit-Remaining": "29", "X-RateLimit-Reset": NOON_UNIX}
    with pytest.raises(OutboundError, match="403 Forbidden"):
        get(web_server, Answer(status=403, headers=headers))
    assert waits == []


def test_flow_control_uses_up_time_and_not_attempts(web_server, waits):
    busy = Answer(status=503, headers={"Retry-After": "10"})
    assert get(web_server, [busy] * 9 + [Answer("ok")]).content == b"ok"
    for limit in ("deadline", "patience"):
        web_server.requests.clear()
        with pytest.raises(OutboundError, match="beyond the time"):
            get(web_server, busy, **{limit: 25})
        assert len(web_server.requests) == 3


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ('</a?ids=1;2,3&p=2>; rel="next"', "/a?ids=1;2,3&p=2"),
        ('</a;v=1>; rel=prev, </b;v=2>; title="x, <y>; rel=last"; REL="last Next"', "/b;v=2"),
        ('</a>; title="; rel=next"; rel=last', None),
        ("</a>; rel=next-archive", None),
    ],
)
def test_the_link_header(web_server, header, target):
    assert get(web_server, Answer(headers={"Link": header})).link("next") == target


@pytest.mark.parametrize(("status", "requests"), [(500, 4), (503, 4), (403, 1), (404, 1), (206, 1)])
def test_retries_are_bounded(web_server, status, requests):
    with pytest.raises(OutboundError, match=f"answered {status} .* It said: no luck"):
        get(web_server, Answer("no\nluck", status, {"Content-Type": "text/plain"}))
    assert len(web_server.requests) == requests


def test_a_tick_ends_a_wait(web_server):
    def cancel(doing):
        raise InterruptedError(doing)

    web_server.routes["/"] = Answer(status=503, headers={"Retry-After": "200"})
    with Client(trusted=True, tick=cancel) as client, pytest.raises(InterruptedError, match="Waiting"):
        client.get(web_server.url())


def test_a_post_that_may_have_acted_is_not_repeated_and_its_path_is_not_shown(web_server):
    web_server.routes["/hook/T0KEN"] = [Answer(status=503), Answer(status=500)]
    with Client(trusted=True) as client, pytest.raises(OutboundError, match=r":\d+ answered 500"):
        client.post(web_server.url("/hook/T0KEN"), json={})
    assert len(web_server.requests) == 2


def test_a_post_is_not_redirected_to_another_origin(web_server, start_web_server):
    other = start_web_server()
    web_server.routes["/"] = redirect(other.url(), 307)
    with Client(trusted=True) as client, pytest.raises(OutboundError, match="not passed on"):
        client.post(web_server.url(), json={})
    assert other.requests == []


@pytest.mark.parametrize(
    ("location", "message"),
    [("/", "redirects more than 10"), ("file:///nowhere", "not a valid"), ("http://[", "not a valid")],
)
def test_bad_redirects(web_server, location, message):
    with pytest.raises(OutboundError, match=message):
        get(web_server, redirect(location))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_private_addresses_are_refused_however_spelled(web_server, host):
    with Client() as client, pytest.raises(OutboundError, match="KGPORTAL_PRIVATE_HOSTS"):
        client.get(f"http://{host}:{web_server.server_port}/")
    assert web_server.requests == []


@pytest.mark.parametrize("entry", ["127.0.0.1", "127.0.0.0/8"])
def test_the_operator_allows_a_host(web_server, settings, entry):
    settings.KGPORTAL_PRIVATE_HOSTS = [entry]
    web_server.routes["/"] = Answer("ok")
    with Client() as client:
        assert client.get(web_server.url()).content == b"ok"


def test_each_hop_is_checked(web_server, start_web_server, settings):
    other = start_web_server()
    settings.KGPORTAL_PRIVATE_HOSTS = [f"127.0.0.1:{web_server.server_port}"]
    web_server.routes["/"] = redirect(other.url())
    with Client() as client, pytest.raises(OutboundError, match="private address"):
        client.get(web_server.url())
    assert (len(web_server.requests), other.requests) == (1, [])


def test_the_address_that_was_checked_is_the_one_connected_to(web_server, settings, monkeypatch):
    asked, look_up = [], socket.getaddrinfo

    def loopback(host, *arguments, **options):
        asked.append(host)
        return look_up("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback)
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1/32"]
    web_server.routes["/"] = lambda request: Answer(request.headers["Host"])
    with Client() as client:
        assert client.get(f"http://data.test:{web_server.server_port}/").content.startswith(b"data.test:")
    assert asked.count("data.test") == 1


def test_credentials_stay_at_their_origin_and_out_of_the_log(web_server, start_web_server, caplog):
    caplog.set_level(logging.DEBUG)
    other = start_web_server()
    web_server.routes = {"/": redirect("/b"), "/b": redirect(other.url("/?key=s3%2Fcret&sig=a%2fb"))}
    other.routes["/"] = Answer("ok")
    credentials = Credentials(web_server.url(), {"X-Key": "s3/cret"}, {"key": "s3/cret"}, {"s3/cret": "KEY"})
    with Client(trusted=True, credentials=credentials) as client:
        client.get(web_server.url().replace("//", "//me:s3cret@"), headers={"Cookie": "s3cret"})
    assert web_server.requests[0].query == {"key": "s3/cret"}
    assert {"X-Key", "Cookie", "Authorization"} <= set(web_server.requests[1].headers)
    assert other.requests[0].target == "/?sig=a%2fb"
    assert set(other.requests[0].headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert "cret" not in caplog.text


def test_a_secret_in_the_path_of_another_origin_stops_the_request(web_server, start_web_server):
    other = start_web_server()
    web_server.routes["/"] = redirect(other.url("/s3cret/data"))
    client = Client(trusted=True, credentials=Credentials(web_server.url(), secrets={"s3cret": "KEY"}))
    with client, pytest.raises(OutboundError, match="holds a credential"):
        client.get(web_server.url())
    assert other.requests == []
