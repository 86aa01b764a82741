import pytest

from colldate_builder.wikitext.rendering import plain_text


@pytest.mark.parametrize(
    ("wikitext", "shown"),
    [
        ("{{nowrap|[[Boston Bruins]]}}", "Boston Bruins"),
        ("A<br>B", "A; B"),
        ("A<ref>cite</ref>", "A"),
        ("[[File:Flag.svg|20px]] Canada", "Canada"),
        ("{{plainlist|\n* [[A]]<br />(chair)\n* B}}", "A (chair); B"),
        ("532 [[Apple Store]]s", "532 Apple Stores"),
        ("{{US$|–2 billion}}", "US$−2 billion"),
        ("40,000<sup>2</sup>", "40,000^2"),
        ("{{start date|2021|3|4}}", "March 4, 2021"),
    ],
)
def test_rendering(wikitext, shown):
    assert plain_text(wikitext) == shown
