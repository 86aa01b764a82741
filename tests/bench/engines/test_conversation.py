import pytest
import transformers

from colldate_bench.engines.conversation import Conversation, Tool, ToolCall, Turn
from colldate_bench.engines.local.chat_template import ChatTemplate
from colldate_bench.engines.protocol import Decoding, conversation_request, new_request
from colldate_builder.errors import InputError
from scripted_models import TINY_MODEL

CALLS = (ToolCall("a", "search", '{"query": "vans"}'), ToolCall("b", "fetch", "not JSON"))
TURNS = (
    Turn("system", "Be brief."),
    Turn("user", "How many?"),
    Turn("assistant", "", CALLS),
    Turn("tool", "14", call_id="a"),
    Turn("tool", "22", call_id="b"),
)


def request_of(*turns, tools=()):
    return conversation_request(Conversation(turns, tools), "2025-01-01", Decoding(max_tokens=32))


def test_a_plain_conversation_is_the_plain_request():
    assert request_of(*TURNS[:2]) == new_request("How many?", "2025-01-01", Decoding(max_tokens=32), system="Be brief.")
    assert request_of(TURNS[1]) == new_request("How many?", "2025-01-01", Decoding(max_tokens=32))


def test_roles_calls_and_tools_are_in_the_key():
    as_a_user = Turn("user", "22")
    requests = [request_of(*TURNS), request_of(*TURNS[:-1], as_a_user), request_of(*TURNS, tools=(Tool("search"),))]
    assert len({request.prompt for request in requests}) == 1
    assert len({request.key for request in requests}) == 3


def test_each_result_answers_its_call():
    messages = request_of(*TURNS).messages
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "tool", "tool"]
    assert messages[2]["tool_calls"][0]["function"] == {"name": "search", "arguments": '{"query": "vans"}'}
    assert messages[4] == {"role": "tool", "content": "22", "tool_call_id": "b"}

    fields = Conversation(TURNS).anthropic_fields()
    _, calls, results = fields["messages"]
    assert fields["system"] == "Be brief."
    assert [block["input"] for block in calls["content"]] == [{"query": "vans"}, {"input": "not JSON"}]
    assert [block["tool_use_id"] for block in results["content"]] == ["a", "b"]
    assert [tool["name"] for tool in fields["tools"]] == ["search", "fetch"]


def test_a_chat_template_gets_the_calls_and_the_tools_and_may_drop_no_result():
    tokenizer = transformers.AutoTokenizer.from_pretrained(TINY_MODEL)
    request = request_of(*TURNS, tools=(Tool("search"),))
    tokenizer.chat_template = (
        "{{ tools[0].function.name if tools }}{% for message in messages %}|{{ message.role }} {{ message.content }}"
        "{{ message.tool_calls[0].function.arguments.query if message.tool_calls }}{% endfor %}"
    )
    (job,) = ChatTemplate(tokenizer, "m").jobs([request], None)
    assert tokenizer.decode(job.ids) == "search|system Be brief.|user How many?|assistant vans|tool 14|tool 22"
    tokenizer.chat_template = "{% for each in messages if each.role != 'tool' %}{{ each.content }}{% endfor %}"
    with pytest.raises(InputError, match="a tool's result"):
        ChatTemplate(tokenizer, "m").jobs([request], None)
