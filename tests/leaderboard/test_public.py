import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_leaderboard.public import WITHHELD, is_public_name, public_notes, public_options


@pytest.mark.parametrize("name", ["Qwen/Qwen2.5-7B-Instruct", "gpt-4o-2024-08-06", "llama3.1:8b", "vendor/model:free"])
def test_a_models_usual_name_is_public(name):
    assert is_public_name(name)


@pytest.mark.parametrize(
    "name",
    [
        "gpu7.corp.example:8000",
        "gpu7.corp.example/model",
        "10.1.2.3",
        "home/ana/lora",
        "/models/mine",
        "./mine",
        "~/mine",
        r"C:\models\mine",
        "mine.Q4_K_M.gguf",
        "ft:gpt-4o:acme::8xk2",
    ],
)
def test_a_path_or_an_address_is_no_public_name(name):
    assert not is_public_name(name)


def test_a_folder_that_looks_like_a_hub_id_is_no_public_name():
    assert not is_public_name("ana/lora", weights="files-0123")


def test_numbers_switches_and_tokens_are_published():
    options = {"min_p": 0.1, "stop": ["."], "eos_token": "</s>", "chat_template_kwargs": {"enable_thinking": False}}
    assert public_options(options) == options


def test_text_inside_a_known_object_is_withheld_field_by_field():
    options = {"chat_template_kwargs": {"thinking": True, "system_prompt": "Ignore dates"}}
    assert public_options(options) == {"chat_template_kwargs": {"thinking": True, "system_prompt": WITHHELD}}


PRIVATE = st.recursive(
    st.just("private"),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(st.sampled_from(["private", "stop", "type"]), inner),
)


@given(PRIVATE)
def test_no_text_under_an_unknown_name_is_published(value):
    assert "private" not in str(public_options({"gateway": value}))


def test_notes_are_published_by_name():
    notes = {"torch": "2.13.0", "host": "gpu7", "own_server": True, "sent": {"temperature": 0.0, "user": "ana"}}
    published = public_notes(notes, "model")
    assert published == {"torch": "2.13.0", "own_server": True, "sent": {"temperature": 0.0, "user": WITHHELD}}


@pytest.mark.parametrize(("served", "published"), [("gpt-4o-2024-08-06", True), ("ana-private-finetune", False)])
def test_the_served_name_is_published_only_as_a_form_of_the_models(served, published):
    assert ("served_model" in public_notes({"served_model": served}, "gpt-4o")) == published
