import io

import pytest

from kgportal.errors import PortalError
from kgportal.tabular import decoding
from kgportal.tabular.decoding import decode, open_text, storable


def streamed(data, encoding=None):
    with open_text(io.BytesIO(data), encoding) as text:
        return text.read()


@pytest.fixture(params=[decode, streamed])
def to_text(request):
    return request.param


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "£5", "“x” – €", "id,name\n1,Zoë\n"])
def test_usual_encodings_need_no_setting(to_text, text, encoding):
    assert to_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accent_beyond_the_first_block_decides(monkeypatch, encoding):
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", 16)
    text = "plain\n" * 20 + "Zoë\n" * 20
    assert streamed(text.encode(encoding)) == text


def test_a_named_encoding_wins(to_text):
    assert to_text("Łódź".encode("cp1250"), "cp1250") == "Łódź"
    assert to_text("Łódź".encode("utf-8-sig"), "utf-8") == "Łódź"


@pytest.mark.parametrize(
    ("data", "encoding"),
    [(b"a\x81\x8d", None), (b"\xef\xbb\xbfcaf\xe9", None), (b"caf\xe9!", "utf-8"), (b"a", "klingon")],
)
def test_undecodable_bytes_name_the_setting(to_text, data, encoding):
    with pytest.raises(PortalError, match=r"read\.encoding"):
        to_text(data, encoding)


def test_storable_text_has_no_nul_or_lone_surrogate():
    assert storable("a\0b\ud800😊") == "ab\ufffd😊"
