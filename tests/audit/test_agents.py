"""Logs in which retrieval is a tool call."""

import json

import pytest

from colldate_bench import LogOptions, audit_log
from example_log import Scripted, write_log
from histories import DATA

CASES = DATA / "cases/agents"
QUESTION, STALE = "How many vans does the north depot run?", "The north depot runs 14 vans."
CONVERSATIONS = ["chat-tool-result", "chat-two-calls", "responses-api", "anthropic-tool-result"]


def row_of(name):
    return json.loads((CASES / f"{name}.jsonl").read_text().splitlines()[0])


PAGES = json.loads(row_of("responses-api")["input"][-1]["output"])
CHAT = row_of("chat-tool-result")["messages"]


def exchanged(text):
    return text.replace('"2025-03-13"', "@").replace('"2025-03-10"', '"2025-03-13"').replace("@", '"2025-03-10"')


def assert_is_the_stale_record(log):
    findings = audit_log(log)
    scan = findings.scan
    assert (scan.records, scan.at_risk, scan.logged_answers, scan.stale_answers) == (1, 1, 1, 1)
    assert (scan.stale[0].question, scan.stale[0].answer) == (QUESTION, STALE)
    assert "1 of 1 logged answer rests on a stale version" in findings.verdict


@pytest.mark.parametrize("name", [*CONVERSATIONS, "otel-tool-span", "openinference-tool-span"])
def test_one_record_at_risk_with_a_stale_answer(name):
    assert_is_the_stale_record(CASES / f"{name}.jsonl")


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_a_conversation_reaches_the_server_in_its_roles(audit, server, tmp_path, name):
    server.model = lambda prompt: "14 vans"
    flags = ("--model", "m", "--base-url", server.url, "--out", tmp_path, "--concurrency", 1)
    assert audit(CASES / f"{name}.jsonl", *flags).status == 0
    sent = [body["messages"] for body in server.bodies]
    assert {tuple(message["role"] for message in messages[:4]) for messages in sent} == {
        ("system", "user", "assistant", "tool")
    }
    assert all(messages[0] == CHAT[0] and messages[3]["tool_call_id"] for messages in sent)
    results = {"".join(each["content"] for each in messages if each["role"] == "tool") for messages in sent}
    as_logged = next(result for result in results if result.find("03-10") > result.find("03-13") > 0)
    assert exchanged(as_logged) in results
    if name == "chat-tool-result":
        assert [*CHAT[:2], CHAT[2] | {"content": ""}, CHAT[3]] in sent


def test_the_same_through_anthropics_api_with_a_system_message_of_ours(audit, server, tmp_path):
    server.model = lambda prompt: "14 vans"
    flags = ("--model", "m", "--engine", "anthropic", "--base-url", server.url, "--out", tmp_path)
    audit(CASES / "anthropic-tool-result.jsonl", *flags, "--system", "Be brief.")
    body = server.bodies[0]
    assert body["system"] == f"Be brief.\n\n{CHAT[0]['content']}"
    assert body["messages"][:2] == row_of("anthropic-tool-result")["messages"][:2]
    assert body["messages"][2]["content"][0]["tool_use_id"] == "t1"


def test_a_system_message_goes_before_a_plain_prompt(audit, server, tmp_path):
    server.model = lambda prompt: "14 vans"
    audit(CASES / "age-in-prompt.jsonl", "--model", "m", "--base-url", server.url, "--out", tmp_path, "--system", "Hi.")
    assert [body["messages"][0] for body in server.bodies] == [{"role": "system", "content": "Hi."}] * 4


def test_web_fetches_are_versions_whose_order_is_not_known():
    findings = audit_log(CASES / "anthropic-web-fetch.jsonl")
    assert (findings.scan.with_versions, findings.scan.only_collection_date) == (1, 1)
    assert "can measure whether answers follow the fetch date" in findings.verdict


def test_an_age_is_swapped_where_it_stands():
    engine = Scripted(lambda prompt: "")
    assert audit_log(CASES / "age-in-prompt.jsonl", engine).scan.at_risk == 1
    prompt = row_of("age-in-prompt")["prompt"]
    swapped = prompt.replace("fetched today", "@").replace("3 days ago", "today").replace("@", "fetched 3 days ago")
    assert engine.prompts[:3] == [prompt, swapped, prompt.replace("3 days", "1 day")]


@pytest.mark.parametrize(("reply", "stale"), [("14 vans", 1), ("22 vans", 0), ("22, up from 14", 0)])
def test_a_page_that_mentions_its_old_value(reply, stale):
    scan = audit_log([row_of("mentions-old-value") | {"response": reply}]).scan
    assert (scan.at_risk, scan.stale_answers) == (1, stale)


def with_result(content):
    return {"timestamp": "2025-03-13", "messages": [*CHAT[:3], CHAT[3] | {"content": content}, CHAT[4]]}


def lc(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", kind], "kwargs": fields}


def snake(id, type, input, output, parent=None):
    names = {"id": id, "trace_id": "t", "type": type, "start_time": "2025-03-13 09:00:00"}
    return names | {"parent_observation_id": parent, "input": json.dumps(input), "output": json.dumps(output)}


LANGCHAIN = [
    lc("HumanMessage", content=QUESTION),
    lc("AIMessage", content="", tool_calls=[{"name": "search", "args": {}, "id": "c", "type": "tool_call"}]),
    lc("ToolMessage", content=json.dumps(PAGES), tool_call_id="c"),
]
OTEL = [
    {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "search", "arguments": {}}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": PAGES}]},
]
FLAT = {
    "openinference.span.kind": "LLM",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.content": QUESTION,
    "llm.input_messages.1.message.role": "assistant",
    "llm.input_messages.1.message.tool_calls.0.tool_call.function.name": "search",
    "llm.input_messages.2.message.role": "tool",
    "llm.input_messages.2.message.content": json.dumps(PAGES),
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": STALE,
}
SPAN = {"name": "chat", "start_time": "2025-03-13T09:00:00Z"}
HEADED = "Source: {url}\nUpdated: {last_modified}\nFetched: {fetched_at}\n{text}"
TAGGED = "<document>\n<source>{url}</source>\n<modified>{last_modified}</modified>\n<fetched>{fetched_at}</fetched>\n"
YAML = "- url: {url}\n  last_modified: {last_modified}\n  fetched_at: {fetched_at}\n  text: {text}"
LINKED = "### [Depots]({url})\nUpdated: {last_modified} | Fetched: {fetched_at}\n{text}"
REPLAYABLE = {
    "tags": [with_result("\n".join((TAGGED + "{text}\n</document>").format(**page) for page in PAGES))],
    "yaml": [with_result("\n".join(YAML.format(**page) for page in PAGES))],
    "a link as the title": [with_result("\n\n".join(LINKED.format(**page) for page in PAGES))],
    "json in json": [with_result(json.dumps({"content": [{"type": "text", "text": json.dumps(PAGES)}]}))],
    "printed": [with_result(repr(PAGES))],
    "passages": [with_result("\n\n".join(HEADED.format(**page) for page in PAGES))],
    "indented": [with_result("Found:\n" + json.dumps({"data": {"hits": PAGES}}, indent=2))],
    "dates last": [with_result(json.dumps([dict(reversed(page.items())) for page in PAGES]))],
    "observation": [{"messages": [*CHAT[:2], {"role": "assistant", "content": "Action: search"},
                                  {"role": "user", "content": f"Observation: {json.dumps(PAGES)}"}, CHAT[4]]}],
    "request and response": [{"request": {"messages": CHAT[:4]}, "response": {"choices": [{"message": CHAT[4]}]}}],
    "langsmith": [{"run_type": "llm", "id": "r", "start_time": "2025-03-13", "inputs": {"messages": [LANGCHAIN]},
                   "outputs": {"generations": [[{"text": STALE}]]}}],
    "opentelemetry": [SPAN | {"attributes": {"gen_ai.input.messages": json.dumps(OTEL),
                                             "gen_ai.output.messages": json.dumps([CHAT[4]])}}],
    "openinference": [SPAN | {"attributes": FLAT}],
    "langfuse in snake case": [snake("a", "AGENT", QUESTION, STALE), snake("b", "TOOL", {}, PAGES, "a"),
                               snake("c", "GENERATION", CHAT[:4], CHAT[4], "a")],
}  # fmt: skip


@pytest.mark.parametrize("name", REPLAYABLE)
def test_other_shapes_of_the_same_conversation(tmp_path, name):
    log = write_log(tmp_path / "log.jsonl", REPLAYABLE[name])
    assert_is_the_stale_record(log)
    findings = audit_log(log, Scripted(lambda prompt: ""))
    assert (findings.measured.obstacles, findings.requests) == ({}, 4)


def test_a_fetched_page_has_the_address_that_its_call_asked_for():
    messages = CHAT[:2]
    for page in PAGES:
        function = {"name": "fetch", "arguments": json.dumps({"url": page["url"]})}
        result = {key: value for key, value in page.items() if key != "url"}
        messages.append({"role": "assistant", "tool_calls": [{"type": "function", "function": function}]})
        messages.append({"role": "tool", "content": json.dumps(result)})
    assert_is_the_stale_record([{"messages": [*messages, CHAT[4]]}])


def test_the_declared_tools_are_sent_again(audit, server, tmp_path):
    server.model = lambda prompt: "14 vans"
    search = {"name": "search", "description": "Searches the wiki.", "parameters": {"type": "object"}}
    tools = [{"type": "function", "function": search}]
    log = write_log(tmp_path / "log.jsonl", [{"messages": CHAT, "tools": tools}])
    audit(log, "--model", "m", "--base-url", server.url, "--out", tmp_path / "out")
    assert [body["tools"] for body in server.bodies] == [tools] * 4


def test_a_search_may_date_all_its_results():
    searches = [
        {"retrieved_at": page["fetched_at"], "results": [{key: page[key] for key in ("url", "last_modified", "text")}]}
        for page in PAGES
    ]
    log = [with_result(json.dumps(searches))]
    assert_is_the_stale_record(log)
    assert [field.name for field in audit_log(log).scan.fields] == ["last_modified", "retrieved_at"]


def test_a_result_whose_text_has_an_unusual_key_is_named():
    log = [with_result(json.dumps(PAGES).replace('"text"', '"description"'))]
    assert "text_key=" in audit_log(log).warnings[0]
    assert audit_log(log, options=LogOptions(text_key="description")).scan.at_risk == 1


def test_flattened_documents_outside_a_span():
    entries = [{"document.content": page["text"], "document.metadata": page | {"text": None}} for page in PAGES]
    flat = {f"retrieval.documents.{at}.{key}": value for at, each in enumerate(entries) for key, value in each.items()}
    for documents in ({"documents": entries}, flat):
        assert audit_log([{"question": QUESTION, "timestamp": "2025-03-13"} | documents]).scan.at_risk == 1


def test_what_is_not_understood_is_counted_and_named_and_clears_nothing():
    row = with_result(CHAT[3]["content"])
    row["messages"][1] = {"role": "user", "content": [{"type": "text", "text": QUESTION}, {"type": "image_url"}]}
    findings = audit_log([row, with_result("It is sunny.")], Scripted(lambda prompt: "22 vans"))
    assert "a part of the type image_url (1); a result of the tool search with no documents (1)" in findings.warnings[0]
    assert findings.measured.obstacles == {"unread_part": 1}


def test_a_log_with_no_dates_says_so():
    findings = audit_log([{"question": QUESTION, "documents": [STALE]}], Scripted(lambda prompt: STALE))
    assert (findings.finding, findings.verdict[:32]) == ("inconclusive", "This log holds no dates at all, ")
