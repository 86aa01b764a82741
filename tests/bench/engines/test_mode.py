import pytest
from msgspec.structs import replace

from colldate_bench.engines.mode import mode_of, stated_mode, thinks_anyway
from colldate_bench.engines.protocol import Decoding, Reply, new_request
from colldate_bench.engines.setup import Observed, Setup

GREEDY = Setup("m", "openai", None, {}, Decoding(), (0,), "2020-03-04")
THINKING = replace(GREEDY, decoding=Decoding(temperature=0.6, thinking=True))
PLAIN, THOUGHT = Reply("a", "Paris"), Reply("b", "Paris", reasoning_tokens=9)


@pytest.mark.parametrize(
    ("setup", "notes", "replies", "label"),
    [
        (GREEDY, {}, [PLAIN], "greedy"),
        (GREEDY, {"sent": {"temperature": 0.0}}, [PLAIN, THOUGHT], "greedy, thinks anyway"),
        (GREEDY, {"sent": {}}, [PLAIN], "default sampling"),
        (replace(GREEDY, options={"temperature": 1.5}), {"sent": {"temperature": 0.0}}, [PLAIN], "sampled"),
        (replace(GREEDY, engine="function"), {}, [PLAIN], "own decoding"),
        (
            replace(GREEDY, decoding=Decoding(effort="low")),
            {"template_takes_effort": False},
            [],
            "greedy, effort low ignored",
        ),
        (THINKING, {}, [PLAIN, THOUGHT], "thinking"),
        (THINKING, {"sent": {}}, [THOUGHT], "thinking, default sampling"),
        (THINKING, {}, [PLAIN], "sampled, no thinking seen"),
        (THINKING, {}, [Reply("a", "", "failed")], "thinking"),
    ],
)
def test_the_mode_says_what_was_sent_and_seen(setup, notes, replies, label):
    assert mode_of(setup, Observed(notes=notes), replies) == label


def test_the_replies_overrule_the_stored_flag():
    assert mode_of(GREEDY, Observed(thinks_anyway=True), [PLAIN]) == "greedy"
    assert thinks_anyway(GREEDY, [THOUGHT])
    assert not thinks_anyway(THINKING, [THOUGHT])


@pytest.mark.parametrize("label_of", [mode_of, stated_mode])
def test_without_replies_the_stored_flag_counts(label_of):
    assert label_of(GREEDY, Observed(thinks_anyway=True)) == "greedy, thinks anyway"


def test_each_fix_has_a_label_of_its_own():
    fixes = [{}, {"system": "a"}, {"system": "b"}, {"prompt": "a"}, {"system": "a", "prompt": "a"}]
    fixes += [{"adapter": "lora", "adapter_weights": weights} for weights in ("files-1", "files-2")]
    assert len({mode_of(replace(GREEDY, **fix), Observed()) for fix in fixes}) == len(fixes)


def test_a_plain_request_keeps_the_key_of_release_1():
    assert new_request("p", "2020-03-04", Decoding(max_tokens=32)).key == "6914bc86cf4eac41aa2c51e1de978870"


def test_a_system_message_is_part_of_the_key():
    assert len({new_request("p", "", Decoding(), system=system).key for system in (None, "a", "b")}) == 3
