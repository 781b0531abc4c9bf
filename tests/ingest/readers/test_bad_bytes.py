import pytest

from kgportal.errors import PortalError
from tests.ingest.readers.support import read_file

FILES = {
    "a.json": '{"a": "Zoë",\n"b": "?"}',
    "a.jsonl": '{"a": "Zoë"}\n{"b": "?"}',
    "a.yaml": "a: Zoë\nb: x?",
    "a.md": "---\nb: x?\na: Zoë\n---\n",
    "a.ttl": '<urn:s> a <urn:T> ; <urn:a> "Zoë" ;\n<urn:b> "?" .',
}


@pytest.mark.parametrize("name", FILES)
def test_a_stray_byte_is_refused_at_its_place(name):
    with pytest.raises(PortalError, match=rf"^{name}, line 2, column \d+: The byte 0x92 .*read\.encoding"):
        read_file(name, FILES[name].encode().replace(b"?", b"\x92"))


@pytest.mark.parametrize("name", FILES)
def test_another_encoding_is_read_only_when_it_is_named(name):
    data = FILES[name].encode("cp1252")
    assert read_file(name, data, encoding="windows-1252").column("a") == ["Zoë"]
    with pytest.raises(PortalError, match="The byte 0xeb"):
        read_file(name, data)
