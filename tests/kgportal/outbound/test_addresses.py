import pytest

from kgportal.outbound.addresses import in_networks, is_listed, is_public, shares_credentials, with_query
from kgportal.outbound.secrets import redact, secrets_in

NOT_PUBLIC = """
    127.0.0.1 127.8.9.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.9 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1
    ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001:0:4136:e378:8000:63bf:3fff:fdd2
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_off_the_open_internet(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34"])
def test_public_addresses(address):
    assert is_public(address)


def test_allowed_networks():
    entries = ["wiki.example.org", "10.1.0.0/16"]
    assert in_networks("::ffff:10.1.2.3", entries)
    assert not in_networks("10.2.0.1", entries)


@pytest.mark.parametrize(
    ("entry", "url", "listed"),
    [
        ("Example.org", "https://example.org:8443/a", True),
        ("example.org", "https://example.org.test/", False),
        ("example.org", "https://example.org@other.test/", False),
        ("example.org", "https://api.example.org/", False),
        ("*.example.org", "https://api.example.org/", True),
        ("*.example.org", "https://myexample.org/", False),
        ("example.org:443", "https://example.org/", True),
        ("example.org:443", "https://example.org:444/", False),
        ("https://example.org", "http://example.org/", False),
        ("[::1]:81", "http://[::1]:81/", True),
        ("example.org:port", "http://example.org/", False),
    ],
)
def test_listed_hosts(entry, url, listed):
    assert is_listed(url, [entry]) is listed


@pytest.mark.parametrize(
    ("home", "url", "shared"),
    [
        ("https://a.test/x", "https://a.test:443/y", True),
        ("http://a.test/", "https://a.test/", True),
        ("https://a.test/", "http://a.test/", False),
        ("https://a.test/", "https://a.test:444/", False),
        ("http://a.test/", "https://b.test/", False),
    ],
)
def test_where_credentials_may_go(home, url, shared):
    assert shares_credentials(home, url) is shared


def test_setting_a_parameter_leaves_the_others_as_spelled():
    url = with_query("http://a.test/?q=a+b%2fc&flag&page=1", {"page": "x&y z"})
    assert url == "http://a.test/?q=a+b%2fc&flag&page=x%26y%20z"


def test_redaction_knows_encodings_and_parts():
    secrets = secrets_in({"A": "Bearer s3/cr+t", "B": "https://me:hunter2@a.test/?key=0123456789&as=csv"})
    assert redact("s3%2Fcr%2Bt, hunter2, 0123456789, csv", secrets) == "$A, $B, $B, csv"
