import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgportal.errors import PortalError
from kgportal.formats import text as text_module
from kgportal.formats.text import decode, open_text, sample_words, storable, table_encoding


def streamed(data, encoding=None, **options):
    with open_text(io.BytesIO(data), encoding, **options) as text:
        return text.read()


def as_table(data):
    return streamed(data, table_encoding(io.BytesIO(data)))


@pytest.fixture(params=[decode, streamed])
def to_text(request):
    return request.param


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["", "é", "£5", "abcé", "“x” – €", "id,name\n1,Zoë\n"])
def test_unicode_needs_no_setting(to_text, text, encoding):
    assert to_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["", "é", "£5", "“x” – €", "§±¶", "\aé", "id,name\n1,Zoë\n", "„Fuß“", "«\xa0été\xa0»"]
)
def test_a_table_may_also_be_windows_1252(text, encoding):
    assert as_table(text.encode(encoding)) == text


def test_a_document_is_never_guessed_at(to_text):
    with pytest.raises(PortalError, match=r"Line 2, column 7: The byte 0xe9 after 'b: caf' is not UTF-8"):
        to_text("a: 1\r\nb: café\r\n".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accent_beyond_the_first_block_decides(monkeypatch, encoding):
    monkeypatch.setattr(text_module, "_BLOCK_BYTES", 16)
    text = "plain\n" * 20 + "Zoë\n" * 20
    assert as_table(text.encode(encoding)) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    word=st.sampled_from(["Zoë", "Łódź", "£5", "l’an", "Ελλάδα", "中", "😊", "л"]),
    stray=st.integers(0x80, 0xFF),
    gap=st.sampled_from([0, 1, 50]),
    stray_first=st.booleans(),
)
def test_utf_8_with_a_stray_byte_is_refused_at_its_line(word, stray, gap, stray_first):
    lines = [word.encode(), *[b"plain"] * gap, b"x%cy" % stray]
    line = 1 if stray_first else len(lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "_BLOCK_BYTES", 16)
        with pytest.raises(PortalError, match=f"Line {line}, column 2: The byte {stray:#04x}"):
            as_table(b"\n".join(lines[::-1] if stray_first else lines))


def test_a_named_encoding_wins(to_text):
    assert to_text("Łódź".encode("cp1250"), "cp1250") == "Łódź"
    assert to_text("Łódź".encode("utf-8-sig"), "utf-8") == "Łódź"


@pytest.mark.parametrize(
    ("data", "encoding"),
    [(b"\xef\xbb\xbfcaf\xe9", None), (b"caf\xe9!", "utf-8"), (b"a", "klingon"), (b"a\0b", "utf-16")],
)
def test_a_refusal_names_the_setting_if_there_is_one(to_text, data, encoding):
    with pytest.raises(PortalError, match=r"read\.encoding"):
        to_text(data, encoding)
    with pytest.raises(PortalError) as refusal:
        to_text(data, encoding, setting=None)
    assert "read.encoding" not in str(refusal.value)


@pytest.mark.parametrize("data", [b"a\x81\x8d", b"\xef\xbb\xbfcaf\xe9"])
def test_a_table_in_no_usual_encoding_is_refused(data):
    with pytest.raises(PortalError, match=r"Line 1, column .*read\.encoding"):
        as_table(data)


def test_a_streamed_line_has_a_limit(monkeypatch):
    monkeypatch.setattr(text_module, "LONGEST_LINE", 4)
    with open_text(io.BytesIO(b"abc\nabcde\n")) as text:
        assert next(text) == "abc\n"
        with pytest.raises(PortalError, match="longer than the limit of 4 characters"):
            next(text)


def test_sample_words_show_a_wrong_code_page():
    data = "code,label\n1,Riga\n2,Łódź\n3,Győr\n4,Łódź\n".encode("cp1250")
    assert sample_words(io.BytesIO(data), "cp1252") == ["£ódŸ", "Gyõr"]


def test_storable_text_has_no_nul_or_lone_surrogate():
    assert storable("a\0b\ud800😊") == "ab\ufffd😊"
