import io
import json
import logging
import sys
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.errors import InputError
from colldate_builder.support.checks import Positive, checked
from colldate_builder.support.command import print_json
from colldate_builder.support.diagnostics import showing_diagnostics
from colldate_builder.support.files import check_version, file_name, read_text, read_toml
from colldate_builder.support.text import mend, one_line, printable

ANY_TEXT = st.text(st.characters() | st.sampled_from("\ud83d\ude00\ufeff"), max_size=12)


@pytest.mark.parametrize(("text", "mended"), [("a\ud83d", "a\ufffd"), ("\ud83d\ude00", "😀"), ("\ude00b", "\ufffdb")])
def test_half_characters_are_mended(text, mended):
    assert mend(text) == mended


@given(ANY_TEXT)
def test_mended_text_can_be_stored_and_stays_as_it_is(text):
    stored = mend(text).encode().decode()
    assert mend(stored) == stored


@given(st.text(st.characters(codec="utf-8"), max_size=12))
def test_whole_text_is_not_changed(text):
    assert mend(text) == text


def test_a_terminal_is_given_no_commands():
    assert printable("a\x1b[2J\x9b\rb\nc") == "a [2J  b\nc"


def test_one_line_is_cut_to_its_width():
    assert one_line("one\ntwo three", 10) == "one two..."


def test_json_is_utf_8_under_a_legacy_code_page(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", errors="replace")
    monkeypatch.setattr(sys, "stdout", stream)
    print_json({"model": "通义"})
    assert json.loads(stream.buffer.getvalue()) == {"model": "通义"}


def test_names_outside_ascii_stay_distinct():
    names = ["通义千问", "文心一言", "é", "è", "model 😀", "model 😎", "..", "--", "x" * 300, "x" * 301]
    found = {file_name(name) for name in names}
    assert len(found - {""}) == len(names)


@given(ANY_TEXT)
def test_a_file_name_stays_inside_its_folder(name):
    assert "/" not in file_name(name)
    assert file_name(name).strip(".")


def test_a_released_folder_name_is_kept():
    assert file_name("Qwen-Qwen2.5-7B-Instruct-thinking, effort low") == "qwen-qwen2.5-7b-instruct-thinking-effort-low"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "file").write_text("Zoë = 1", encoding=encoding)
    assert read_text(tmp_path / "file") == "Zoë = 1"


@pytest.mark.parametrize(("found", "words"), [(3, "format 3, from a newer colldate"), (0, "no format 0")])
def test_an_unknown_version_is_refused_by_name(found, words):
    with pytest.raises(InputError, match=words):
        check_version(found, 2, "file")


def test_a_bad_field_is_named():
    class Options(NamedTuple):
        names: tuple[str, ...] = ()

    with pytest.raises(InputError, match=r"options\.names"):
        checked(Options("x"), Options, "options")


def test_a_numpy_number_is_a_number():
    assert checked(np.int64(3), Positive, "limit") == 3


def test_a_command_shows_notes_and_warnings(capsys):
    logger = logging.getLogger("colldate_bench.anything")
    with showing_diagnostics():
        logger.info("one")
        logger.warning("two\x1b")
    assert capsys.readouterr().err == "note: one\nwarning: two \n"


def test_deeply_nested_toml_is_refused(tmp_path):
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000 + "]" * 5000)
    with pytest.raises(InputError, match="nested too deeply"):
        read_toml(tmp_path / "deep.toml", dict)
