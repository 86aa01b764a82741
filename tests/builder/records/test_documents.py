import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.funnel import Dropped
from colldate_builder.records.documents import read_document

TEXTS = st.text(st.characters(codec="utf-8"), max_size=8)
VALUES = st.recursive(TEXTS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("yaml", "version: 3.10"),
        ("yaml", "\ufeffversion: 3.10\r\n"),
        ("json", '{"version": 3.10}'),
        ("front_matter", "---\r\nversion: 3.10\r\n---\r\nversion: 4"),
        ("headers", "version: 3.10\r\n\r\nversion: 4"),
    ],
)
def test_a_number_stays_as_it_was_typed(format, content):
    assert read_document(content.encode(), format) == {"version": "3.10"}


@given(st.dictionaries(TEXTS, VALUES))
def test_what_a_library_wrote_is_read_back(document):
    assert read_document(yaml.safe_dump(document).encode(), "yaml") == document
    assert read_document(json.dumps(document).encode(), "json") == document


def test_a_yaml_merge_key_brings_its_defaults():
    document = read_document(b"base: &base {port: Cork, flag: IE}\nship: {port: Leith, <<: *base}", "yaml")
    assert document["ship"] == {"port": "Leith", "flag": "IE"}


NESTED_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("yaml", NESTED_ALIASES),
        ("yaml", "a: " + "[" * 500 + "]" * 500),
        ("yaml", "- a list"),
        ("json", "[" * 100_000),
        ("front_matter", "# Only a heading"),
    ],
    ids=["aliases", "deep yaml", "list", "deep json", "no front matter"],
)
def test_an_unreadable_file_is_a_drop(format, content):
    with pytest.raises(Dropped, match="unreadable_file"):
        read_document(content.encode(), format)
