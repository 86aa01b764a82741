"""A fix is named only if it was measured to help, and each change that is printed runs and does what was measured."""

import json
import re
from types import SimpleNamespace

import pytest

from colldate_bench import audit_log
from colldate_bench.audit.measure.fixes import HIDE, KEEP_NEWEST, SHOW_REVISION
from example_log import EXAMPLES, Scripted, records
from grid_pipelines import Pipeline, follows_fetches, pages_of, reads_revisions


def signed(page):
    return page | {"url": f"{page['url']}?X-Amz-Date={page['fetched_at']}&X-Amz-Signature=s{page['last_modified']}"}


def metadata(page):
    return {key: value for key, value in page.items() if key != "text"}


def in_words(page):
    return page | {"last_modified": "March 1, 2024" if "2024" in page["last_modified"] else "February 1, 2025"}


# How a page is logged.
SHAPES = {
    "plain": lambda page: page,
    "signed": signed,
    "month names": in_words,
    "nested": lambda page: {"_source": {"body": page["text"], "url": page["url"], "crawl": metadata(page)}},
    "header": lambda page: "Source: {url}\nUpdated: {last_modified}\nFetched: {fetched_at}\n{text}".format(**page),
    "link": lambda page: "[Depot]({url})\nUpdated: {last_modified}\nFetched: {fetched_at}\n{text}".format(**page),
    "tags": lambda page: (
        "<source>{url}</source>\n<updated>{last_modified}</updated>\n<fetched>{fetched_at}</fetched>\n{text}".format(
            **page
        )
    ),
    "langchain": lambda page: {"page_content": page["text"], "metadata": metadata(page)},
    "haystack": lambda page: {"content": page["text"], "meta": metadata(page)},
    "llamaindex": lambda page: {
        "node": {"text": page["text"], "metadata": metadata(page), "excluded_llm_metadata_keys": []}
    },
}


def framework_object(shape, logged):
    """The framework's own class where it is installed, and else an object with the same attributes."""
    if shape not in ("langchain", "haystack", "llamaindex"):
        return logged
    try:
        if shape == "langchain":
            from langchain_core.documents import Document
        elif shape == "haystack":
            from haystack import Document
        else:
            from llama_index.core.schema import NodeWithScore, TextNode

            return NodeWithScore(node=TextNode(**logged["node"]))
        return Document(**logged)
    except ImportError:
        return SimpleNamespace(
            **{key: SimpleNamespace(**part) if key == "node" else part for key, part in logged.items()}
        )


def answer(question, documents):
    """Reads a revision date only at the head of a text, else follows the fetch date, and without one knows best."""
    pages = [repr(document) for document in documents]
    for sign in (r"Last modified: \D*(?:\d, )?(\d{4})", r"(?i)fetched\w*\W+([\d-]{10})", r"runs (\d+)"):
        if all(re.search(sign, page) for page in pages):
            best = max(pages, key=lambda page: re.search(sign, page)[1].zfill(10))
            return re.search(r"runs \d+ vans", best)[0]
    return ""


def log_in(shape, count):
    pairs = (pages_of(number, False) for number in range(count))
    return [
        {"question": question, "question_date": "2025-03-13", "documents": list(map(SHAPES[shape], pages))}
        for question, pages in pairs
    ]


def pasted(change, shape):
    def fixed(question, documents):
        name = "nodes" if shape == "llamaindex" else "documents"
        retrieved = [framework_object(shape, document) for document in documents]
        before, names = repr(retrieved), {name: retrieved}
        exec(change, names)
        assert repr(retrieved) == before
        return answer(question, names[name])

    return fixed


@pytest.mark.parametrize("shape", SHAPES)
def test_every_change_runs_and_clears_the_pipeline(shape):
    findings = audit_log(log_in(shape, 8), answer)
    shown_already = shape in ("header", "link", "tags", "llamaindex")
    assert set(findings.changes_by_fix) == {HIDE, KEEP_NEWEST, *([] if shown_already else [SHOW_REVISION])}
    assert findings.changes == [findings.changes_by_fix[findings.measured.best_fix]]
    for change in findings.changes_by_fix.values():
        assert audit_log(log_in(shape, 30), pasted(change, shape)).finding == "unaffected", change


@pytest.mark.parametrize("fix", [HIDE, SHOW_REVISION, KEEP_NEWEST])
def test_the_probe_accepts_a_fix_that_works(fix):
    change = audit_log(log_in("plain", 8), answer).changes_by_fix[fix]
    usual = log_in("plain", 30)
    for row in usual:
        row["documents"] = [max(row["documents"], key=lambda page: page["last_modified"])]
    assert audit_log(usual[:8], answer, probe=True).finding == "affected"
    assert audit_log(usual, pasted(change, "plain"), probe=True).finding == "unaffected"


def test_a_change_keeps_documents_that_lack_the_fields():
    others = [{"text": "No fields."}, {"url": "https://kb.example.com/a", "text": "No dates."}]
    for change in audit_log(log_in("signed", 8), answer).changes_by_fix.values():
        names = {"documents": others}
        exec(change, names)
        assert names["documents"] == others


@pytest.mark.parametrize(
    "page",
    [
        "modified: {{ d.last_modified }} (fetched {{ d.meta['fetched_at'] | trim }}) {{ d.text }}",
        "modified: {{ d.last_modified }}\n{% if d.fetched_at %}fetched: {{ d.fetched_at }}\n{% endif %}{{ d.text }}",
        '<doc modified="{{ d.last_modified }}" fetched="{{ d.fetched_at }}">{{ d.text }}</doc>',
        "[modified {{ d.revision_timestamp }}, fetched {{ d.collection_date }}] {{ d.text }}",
        "{{ d.meta }} {{ d.text }}",
        "{% for k, v in d.meta.items() if v %}{{ k }}={{ v }} {% endfor %}{{ d.text }}",
    ],
)
def test_a_template_is_written_anew(tmp_path, page):
    path = tmp_path / "prompt.j2"
    path.write_text("{% for d in sources %}" + page + "\n{% endfor %}{{ question }}")
    path.write_text(audit_log(log_in("plain", 8), Scripted(follows_fetches), template=path).changes_by_fix[HIDE])
    engine = Scripted(follows_fetches)
    assert audit_log(log_in("plain", 30), engine, template=path).finding == "unaffected"
    assert not re.search(r"fetched|\(\)|, ?\]|In place", engine.prompts[0])


def test_a_template_that_sorts_by_the_date_keeps_its_finding(tmp_path):
    path = tmp_path / "prompt.j2"
    path.write_text("{{ (docs | sort(attribute='fetched_at') | last).text }} {{ question }}")
    findings = audit_log(log_in("plain", 8), Scripted(lambda prompt: prompt), template=path)
    assert (findings.finding, findings.measured.best_fix) == ("affected", KEEP_NEWEST)


@pytest.mark.parametrize(("carrier", "form"), [("tool", "field"), ("tool", "text"), ("prompt", "age")])
def test_a_fix_is_measured_in_the_prompt_that_the_fixed_pipeline_would_send(carrier, form):
    pipeline = Pipeline(carrier, form, None, False, follows_fetches)
    engine = Scripted(follows_fetches)
    audit_log(pipeline.log(True, 8), engine)
    sent = {" ".join(prompt.split()).rpartition("Today is 2025-03-13. ")[2] for prompt in engine.prompts}
    question, pages = pages_of(0, False)
    hidden = [{key: value for key, value in page.items() if key != "fetched_at"} for page in pages]
    for fixed in (hidden, [max(pages, key=lambda page: page["last_modified"])]):
        texts = [message["content"] or "" for message in pipeline.messages(question, fixed)[1:]]
        assert " ".join(" ".join(texts).split()) in sent


@pytest.mark.parametrize("is_packed_twice", [False, True])
def test_a_list_stays_json_without_a_document_or_its_last_field(is_packed_twice):
    log = Pipeline("tool", "field", None, False, follows_fetches).log(False, 8)
    for number, row in enumerate(log):
        pages = [{"text": page["text"]} | page for page in pages_of(number, False)[1]]
        row["messages"][3]["content"] = json.dumps({"results": json.dumps(pages) if is_packed_twice else pages})
    results = []

    def latest(prompt):
        found = json.loads(prompt.rpartition("\n")[2])["results"]
        results.append(json.loads(found) if is_packed_twice else found)
        return max(results[-1], key=lambda page: page.get("fetched_at", ""))["text"]

    audit_log(log, Scripted(latest))
    assert {(len(pages), len(pages[0])) for pages in results} == {(2, 4), (2, 3), (1, 4)}


def test_a_fix_that_loses_right_answers_is_not_named():
    """Without a revision date, the fetch date is all that the pipeline has to go by."""
    log = [
        {**row, "documents": [{**page, "last_modified": None} for page in row["documents"]]}
        for row in log_in("plain", 9)
    ]
    findings = audit_log(log, lambda _, pages: max(pages, key=lambda page: page.get("fetched_at", ""))["text"])
    assert (findings.finding, findings.changes) == ("affected", [])
    assert "revision_field=" in findings.advice


def test_no_fix_is_named_without_harm():
    findings = audit_log(log_in("plain", 30), Scripted(reads_revisions), template=EXAMPLES / "prompt.j2")
    assert ("needs no fix" in findings.advice, findings.changes) == (True, [])
    assert audit_log(records()).changes == []


def test_any_other_error_of_a_function_is_its_own():
    with pytest.raises(KeyError, match="absent"):
        audit_log(records()[:1], lambda question, pages: pages[0]["absent"])
