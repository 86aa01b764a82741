from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.wikitext.infobox import find_infobox


@given(
    st.dictionaries(
        st.text("abc", min_size=1, max_size=4), st.sampled_from(["x", "[[a|b]]", "{{t|k=v|[[c|d]]}}", "''open", "1=2"])
    )
)
def test_fields_survive_references_and_comments(fields):
    body = "".join(
        f"\n| {name} = <!-- | }}}} -->{value}<ref name=a/><ref>{{{{cite|a=|</ref>{{{{efn|{{{{b}}}}}}}}"
        for name, value in fields.items()
    )
    infobox = find_infobox(f"<!-- {{{{Infobox x|z=1}}}} -->{{{{Infobox_X{body}\n}}}}\n''bar''", {"infobox x"})
    assert dict(infobox.fields.values()) == fields
