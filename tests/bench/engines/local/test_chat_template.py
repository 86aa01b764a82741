import pytest
import transformers

from colldate_bench.engines.local.chat_template import ChatTemplate
from colldate_bench.engines.protocol import Decoding, PromptTooLong, new_request
from colldate_bench.engines.thinking import final_answer
from colldate_builder.errors import InputError
from scripted_models import TINY_MODEL

CLOCK = "2020-03-04"


def requests(prompts, system=None, **decoding):
    return [new_request(prompt, CLOCK, Decoding(**decoding), system=system) for prompt in prompts]


@pytest.fixture
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(TINY_MODEL)


def test_the_templates_clock_is_pinned(tokenizer):
    tokenizer.chat_template = "{{ strftime_now('%B %d, %Y') + '|' + date_string }}|{{ messages[0].content }}"
    template = ChatTemplate(tokenizer, "m")
    assert template.render("hi", CLOCK, Decoding()) == "March 04, 2020|04 Mar 2020|hi"
    assert template.describe(Decoding())["template_shows_clock"]


def test_a_template_that_writes_bos_gets_only_one(tokenizer):
    tokenizer.add_bos_token, tokenizer.chat_template = True, "{{ bos_token }}{{ messages[0].content }}"
    assert tokenizer.encode("hi")[0] == tokenizer.bos_token_id
    (job,) = ChatTemplate(tokenizer, "m").jobs(requests(["hi"]), 99)
    assert job.ids.count(tokenizer.bos_token_id) == 1


def test_a_large_cap_never_cuts_the_prompt(tokenizer):
    (job,) = ChatTemplate(tokenizer, "m").jobs(requests(["hi"], max_tokens=32_768), 2048)
    assert job.ids == tokenizer.apply_chat_template(job.request.messages, add_generation_prompt=True)["input_ids"]
    assert job.cap == 2048 - len(job.ids)
    with pytest.raises(PromptTooLong):
        ChatTemplate(tokenizer, "m").jobs(requests(["hi " * 2048]), 2048)


def test_thinking_that_the_template_opens_or_special_tokens_mark(tokenizer, caplog):
    tokenizer.add_special_tokens({"extra_special_tokens": ["<think>", "</think>"]})
    tokenizer.chat_template = "{{ messages[0].content }}<think>\n"
    template = ChatTemplate(tokenizer, "m")
    (job,) = template.jobs(requests(["hi"]), 99)
    assert final_answer(template.reply(job, tokenizer.encode("Columbus?"), False)) == ""
    assert final_answer(template.reply(job, tokenizer.encode("Columbus?</think>Boston<|im_end|>"), True)) == "Boston"
    template.describe(Decoding(thinking=True))
    assert "ignores the thinking switch" in caplog.text


def test_a_template_that_reads_only_typed_parts_still_gets_the_prompt(tokenizer):
    tokenizer.chat_template = "User: {% for part in messages[0].content %}{{ part.text }}{% endfor %}"
    assert ChatTemplate(tokenizer, "m").render("hi", CLOCK, Decoding()) == "User: hi"


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("Assistant:", "drops or rewrites the prompt"),
        ("{{ messages[-1].content }}", "drops the system message"),
        ("{{ raise_exception('No system role') if messages[1] else messages[0].content }}", "No system role"),
    ],
)
def test_a_template_that_loses_a_message_is_refused(tokenizer, template, words):
    tokenizer.chat_template = template
    with pytest.raises(InputError, match=words):
        ChatTemplate(tokenizer, "m").jobs(requests(["hi"], system="Be brief."), 99)


def test_a_system_message_replaces_the_templates_own(tokenizer):
    (job,) = ChatTemplate(tokenizer, "m").jobs(requests(["hi"], system="Be brief."), 99)
    assert tokenizer.decode(job.ids).startswith("<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nhi")


@pytest.mark.parametrize(
    ("turn", "written"),
    [
        ("{{ m.content }}<repo_name>\n", "Boston<repo_name>"),
        ("{{ '<repo_name>' if m.role == 'user' }}{{ m.content }}", "Boston<repo_name>"),
        ("{{ m.content }}\n### End\n", "Boston\n### End\nColumbus"),
    ],
    ids=["a token", "the user's token", "plain text"],
)
def test_a_reply_ends_where_the_template_ends_a_turn(tokenizer, turn, written):
    tokenizer.chat_template = "{% for m in messages %}" + turn + "{% endfor %}"
    template = ChatTemplate(tokenizer, "m")
    (job,) = template.jobs(requests(["hi"]), 99)
    ids = tokenizer.encode(written)
    reply = template.reply(job, ids, stopped=ids[-1] in template.stop_ids)
    assert (reply.text.strip(), reply.outcome) == ("Boston", "answered")
    assert not template.stop_ids & set(tokenizer.encode("Boston\n### End"))


def test_the_completion_form_of_a_base_model(tokenizer):
    tokenizer.add_bos_token, tokenizer.chat_template = True, None
    template = ChatTemplate(tokenizer, "m")
    (job,) = template.jobs([new_request("Who {x}?", CLOCK, Decoding(), continuation="Boston", system="Be brief.")], 99)
    assert job.ids == tokenizer.encode("Be brief.\n\nWho {x}?\nAnswer: Boston")
    reply = template.reply(job, tokenizer.encode(" Boston.\nQuestion"), stopped=False)
    assert (reply.text, reply.outcome) == (" Boston.", "answered")
