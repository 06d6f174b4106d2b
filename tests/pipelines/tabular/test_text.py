import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscribe.errors import InputError
from boxscribe.pipelines.tabular.text import StandardInput, TextFile, codec_name

POLISH = "name,city\nŁucja,Łeba\n"


def read(content, encoding=None):
    return TextFile.of(StandardInput(content), codec_name(encoding)).read()


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\r\0")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_any_unicode_text_comes_back(text, encoding, compress):
    assert read(compress(f"name,text\n{text}".encode(encoding))) == f"name,text\n{text}"


@pytest.mark.parametrize(
    "text", ["plain", "a,+AGE-,~{ab~}", '<meta charset="windows-1252">,é', "# coding: cp1252\né", "Ã©,©", "BM,é", ""]
)
def test_utf8_is_read_without_a_warning(text, caplog):
    assert read(text.encode()) == text
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [(1 << 16) - 1, (1 << 18) - 1, 1 << 20])
def test_the_first_accent_may_come_late(encoding, before):
    text = "a" * before + "é, oui"
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("shift", range(3))
def test_the_sample_may_end_inside_a_character(shift):
    text = "a" * shift + "語" * 100_000
    assert read(text.encode()) == text


def test_another_code_page_is_read_by_the_option_that_the_warning_names(caplog):
    assert read(POLISH.encode("cp1250"), "cp1250") == POLISH
    assert not caplog.text
    assert "£ucja" in read(POLISH.encode("cp1250"))
    assert "--encoding" in caplog.text


def test_an_encoding_that_the_file_belies_is_pointed_out(caplog):
    read("né".encode(), "cp1250")
    assert "looks like UTF-8, but is read as --encoding cp1250" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_byte_order_mark_is_dropped_in_a_named_encoding(encoding):
    assert read(f"\ufeff{POLISH}".encode(encoding), encoding) == POLISH


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (POLISH.encode("cp1250"), "utf-8", "line 2 isn't valid UTF-8: name its encoding"),
        ("é\n".encode() * 100_000 + b"\xe9\n", None, "line 100001 isn't valid UTF-8"),
        (b"name\n\x81\xe9", None, "line 2 isn't valid CP1252"),
        (b"name", "utf-16", "line 1 isn't valid UTF-16"),
        (b"name", "klingon", "--encoding klingon: unknown"),
        (b"name", "hex", "--encoding hex: unknown"),
        (b"name", "", "--encoding : unknown"),
        (b"\xd0\xcf\x11\xe0", None, "the old .xls format"),
    ],
    ids=range(8),
)
def test_text_that_cannot_be_decoded_is_refused(content, encoding, message):
    with pytest.raises(InputError, match=message):
        read(content, encoding)
