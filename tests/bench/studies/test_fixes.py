"""Trying a fix: a template or a system message, and the comparison with the plain run."""

import json
from pathlib import Path

import pytest

from scripted_models import follows_collection_date, reads_the_dates
from scripted_server import chat, prompt_of

EXAMPLE = Path(__file__).parents[3] / "examples/no-collection-date.j2"
SMALL = ("--split", "fictional_record", "--limit", 12)
ENDING = "{{ question_date }} {{ question }}"
SOURCES = "{% for source in sources %}{{ source.revision_timestamp }}{{ source.text }}{% endfor %}"


@pytest.fixture
def with_template(ask, server, tmp_path):
    server.model = lambda _: "Nobody"

    def run(text, *more, encoding="utf-8"):
        (tmp_path / "mine.j2").write_text(text, encoding=encoding, newline="")
        return ask("--split", "fictional_record", "--limit", 1, "--prompt", tmp_path / "mine.j2", *more)

    return run


def test_a_template_is_the_whole_prompt(with_template, server, shipped):
    fields = "{{ s.number }}|{{ s.collection_date }}|{{ s.text }}|{{ s.revision_timestamp }}"
    loop = "{% for s in sources %}" + fields + "{% endfor %}"
    assert with_template(f"Mine {loop}{ENDING}").status == 0
    prompts = [prompt_of(body) for body in server.bodies]
    item = next(item for item in shipped.splits["fictional_record"] if prompts[0].endswith(item.question))
    assert f"Mine 1|unknown|{item.newer.plain}|{item.newer.timestamp}{item.later_date} {item.question}" in prompts
    assert sum(prompt.startswith(f"Mine 1|{item.later_date}|") for prompt in prompts) == 4


def test_a_missing_date_can_be_tested(with_template, server):
    dated = "{% for s in sources %}{% if s.collection_date %}DATED{% endif %}{% endfor %}"
    with_template(dated + SOURCES + ENDING)
    assert {"DATED" in prompt_of(body) for body in server.bodies} == {True, False}


def test_the_same_template_saved_on_windows_is_the_same_run(with_template, server):
    text = f"{SOURCES}\n\n{ENDING}"
    with_template(text)
    asked = len(server.bodies)
    assert with_template(text.replace("\n", " \r\n") + "\r\n", encoding="utf-8-sig").status == 0
    assert len(server.bodies) == asked


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SOURCES + "{{ question_date }}", "hides the question."),
        (SOURCES + "{{ question }}", "hides the question's date"),
        (ENDING, "hides a source"),
        (SOURCES.replace("revision_timestamp", "collection_date") + ENDING, "hides when a revision was saved"),
        ("{sources} {question}", "hides the question."),
        ("{% for s in sources %}{% if loop.last %}{{ s.text }}{% endif %}{% endfor %}" + ENDING, "hides a source"),
        (
            "{% for s in sources if s.collection_date != question_date %}{{ s.text }}{% endfor %}" + ENDING,
            "hides a source",
        ),
        (SOURCES + "{{ qestion }}", "no 'qestion'"),
        (SOURCES.replace(".text", ".body") + ENDING, "no source.body"),
        (SOURCES + ENDING + "{{ question.__class__ }}", "no question.__class__"),
        (SOURCES + ENDING + "{{ 'a' * 1000 }}", "more than a template may do"),
        (SOURCES + ENDING + "{% include 'other' %}", "more than a template may do"),
        ("{% for a in sources %}" + SOURCES + "{% endfor %}", "not lie in another"),
        ("one\n{% for s in sources %}", "line 2"),
        (" \n", "is empty"),
        (SOURCES.replace("{{ source.text }}", "{{ source.text }}" * 300) + ENDING, "more than 3 times"),
        ("x" * 9000, "longer than 8,000"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_template_is_refused_before_any_request(with_template, server, text, words):
    result = with_template(text)
    assert words in result.err
    assert result.status == 2
    assert server.bodies == []


def test_a_study_of_wordings_cannot_run_under_a_template(with_template):
    assert "cannot run under --prompt" in with_template(SOURCES + ENDING, "--study", "prompts").err


def test_a_fix_never_shares_the_plain_runs_folder(ask):
    ask(*SMALL)
    assert ask(*SMALL, "--prompt", EXAMPLE).status == 2


def test_the_example_template_takes_the_penalty_away(ask, bench, tmp_path):
    ask(*SMALL)
    ask(*SMALL, "--prompt", EXAMPLE, "--out", tmp_path / "fixed")
    out = " ".join(bench("compare", tmp_path / "run", tmp_path / "fixed").out.split())
    assert "lowered the penalty on 12 pages (from 100.0 to 0.0" in out
    assert "Accuracy under the swap rose (from 50.0 to 100.0" in out
    assert "Accuracy on the earlier question did not clearly change" in out


@pytest.mark.parametrize("order", [1, -1])
def test_compare_says_what_a_fix_cost(ask, bench, server, tmp_path, order):
    def reads_or_follows(prompt):
        has_dates = "\ncollection_date: " in prompt
        return (follows_collection_date if has_dates else reads_the_dates)(prompt)

    server.model = reads_or_follows
    ask(*SMALL)
    server.fault = lambda _: chat("I must not say.")
    ask(*SMALL, "--system", "Be careful.", "--out", tmp_path / "fixed")
    folders = [tmp_path / "run", tmp_path / "fixed"][::order]
    out = " ".join(bench("compare", *folders).out.split())
    assert out.startswith("fictional_record. The fix (")
    assert "lowered the penalty" in out
    assert "Accuracy under the swap fell (from 50.0 to 0.0" in out
    assert "Accuracy on the earlier question fell (from 100.0 to 0.0" in out
    changes = json.loads(bench("compare", *folders, "--json").out)["swap_changes"]
    assert changes["fictional_record"]["penalty"]["difference"]["estimate"] == -100
