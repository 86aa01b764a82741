import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_bench.engines.protocol import Reply
from colldate_bench.engines.thinking import MARKERS, WRAPPERS, final_answer, has_thought, ran_out_of_room

WORDS = st.text(st.characters(categories=["L", "N"]), min_size=1)


@given(st.sampled_from(MARKERS), st.sampled_from([("", ""), *WRAPPERS]), st.booleans(), WORDS, WORDS)
def test_only_the_answer_remains(marker, wrapper, template_opened, thought, answer):
    opener = "" if template_opened else marker[0]
    reply = Reply("", f"{opener}Hm, {thought}{marker[1]}\n{wrapper[0]}{answer}{wrapper[1]}")
    assert final_answer(reply) == answer
    assert has_thought(reply)
    assert not ran_out_of_room(reply)


@pytest.mark.parametrize(("opener", "closer"), MARKERS)
def test_an_unfinished_thought_is_no_answer(opener, closer):
    reply = Reply("", f"{opener}Boston")
    assert final_answer(reply) == ""
    assert ran_out_of_room(reply)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{opener}\n{closer}Boston" for opener, closer in MARKERS),
        "thought\n<channel|>Boston",
        "<|channel|>final<|message|>Boston",
        "<|channel|>analysis<|message|><|end|><|start|>assistant<|channel|>final<|message|>Boston",
        "<answer>Boston</answer>",
    ],
)
def test_an_empty_thought_is_no_thinking(text):
    assert final_answer(Reply("", text)) == "Boston"
    assert not has_thought(Reply("", text))
