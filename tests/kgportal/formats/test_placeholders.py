import pytest

from kgportal.formats.placeholders import is_placeholder, without_scheme


@pytest.mark.parametrize(
    "text",
    [
        *["n/a", "N.A.", "#N/A", "NULL", "None", "[unknown]", "Not available", "t.b.d.", "k. A.", "néant"],
        *["-", "—", "--", "?", "???", "…", "", "0000-0000-0000-0000", "XXXX", "#REF!", "\\N"],
    ],
)
def test_a_placeholder(text):
    assert is_placeholder(text)


@pytest.mark.parametrize("text", ["0", "X", "10.1000/na", "Nancy", "unknown soldier", "007", "東京", "✓"])
def test_a_value(text):
    assert not is_placeholder(text)


@pytest.mark.parametrize("text", ["https://example.org/", "https://example.org/nat", "urn:isbn:123", "ISBN"])
def test_an_identifier_is_a_value_without_its_scheme_too(text):
    assert not is_placeholder(without_scheme(text))
