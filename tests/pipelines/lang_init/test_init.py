"""`lang init`, and a build in a language that has no pack."""

import os
import subprocess
import sys

import pytest

import boxscribe
from boxscribe.errors import InputError
from tests.pipelines.lang_init.wiki import PAGES, person, write_dump


@pytest.fixture
def dump(tmp_path):
    wrapped = [person(number, inside=f" aux {{{{vu|nomu{number}}}}}") for number in range(201, 205)]
    return write_dump(tmp_path / "dump.xml", [*PAGES, *wrapped])


def test_every_process_drafts_the_same_pack_wherever_the_dump_lies(tmp_path, dump):
    draft = boxscribe.draft_pack(dump, tmp_path / "here.toml")
    command = [sys.executable, "-m", "boxscribe", "lang", "init", dump.rename(tmp_path / "moved.xml"), "--out"]
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    done = subprocess.run([*command, tmp_path / "there.toml"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "64 articles sampled, 64 with an infobox" in done.stdout
    assert "warning: CLDR has no months" in done.stdout
    assert (tmp_path / "there.toml").read_text(encoding="utf-8") == draft.text


def test_edits_are_replaced_only_on_request(tmp_path, dump):
    out = tmp_path / "pack.toml"
    text = boxscribe.draft_pack(dump, out).text
    boxscribe.draft_pack(dump, out)
    out.write_text(text + "# mine\n", encoding="utf-8")
    with pytest.raises(InputError, match="may hold your edits"):
        boxscribe.draft_pack(dump, out)
    assert out.read_text(encoding="utf-8").endswith("# mine\n")
    boxscribe.draft_pack(dump, out, overwrite=True)
    assert out.read_text(encoding="utf-8") == text


@pytest.mark.parametrize(
    ("out", "lang", "message"),
    [
        (".", None, "is a folder"),
        ("dump.xml", None, "is the dump itself"),
        ("dump.xml/pack.toml", None, "can't be written to"),
        ("pack.toml", "fi", "but --lang is 'fi'"),
    ],
)
def test_a_bad_request_is_refused(tmp_path, dump, out, lang, message):
    before = dump.read_bytes()
    with pytest.raises(InputError, match=message):
        boxscribe.draft_pack(dump, tmp_path / out, lang=lang, overwrite=True)
    assert dump.read_bytes() == before


def test_a_dump_that_names_no_language_needs_a_valid_code(tmp_path):
    dump = write_dump(tmp_path / "dump.xml", lang="")
    for lang, message in [(None, "Give it with --lang"), ('x"y', "is not a language code")]:
        with pytest.raises(InputError, match=message):
            boxscribe.draft_pack(dump, tmp_path / "pack.toml", lang=lang)
    assert 'lang = "zh-yue"' in boxscribe.draft_pack(dump, tmp_path / "pack.toml", lang="zh-yue").text


def test_a_build_drafts_its_own_pack_and_says_so(tmp_path, dump, caplog):
    dataset = boxscribe.build(dump, tmp_path / "data")
    assert "No language pack ships for 'qaa', so one is drafted" in caplog.text
    assert dataset.manifest.counts.total_rows == 52
    assert dataset.pack_text() == boxscribe.draft_pack(dump, tmp_path / "pack.toml").text
    assert boxscribe.build(dump, tmp_path / "data").manifest == dataset.manifest
    assert boxscribe.build(dump, tmp_path / "data", pack=tmp_path / "pack.toml").manifest == dataset.manifest

    sure = boxscribe.filter_dataset(dataset, tmp_path / "sure", drop=["guessed_sentence"])
    assert sure.manifest.counts.total_rows == 48


def test_a_build_that_damage_stopped_resumes_with_the_same_pack(tmp_path, dump):
    dump.write_bytes(dump.read_bytes()[:-200])
    with pytest.raises(InputError, match="--allow-damaged"):
        boxscribe.build(dump, tmp_path / "data")
    assert boxscribe.build(dump, tmp_path / "data", allow_damaged=True).manifest.counts.total_rows == 51
