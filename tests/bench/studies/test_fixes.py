"""Trying a fix: a template or a system message, and the comparison with the plain run."""

import json
from functools import cache
from pathlib import Path

import pytest

import colldate_bench
from scripted_models import follows_collection_date, latest, oldest, read, reads_the_dates, say, takes_nearest_revision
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
    assert out.startswith("Better: accuracy on the later question on fictional_record went from 50.0 to 100.0;")
    assert "the robust score on fictional_record went from 0.0 to 0.0" in out
    assert "the penalty on fictional_record went from 100.0 to 0.0" in out
    assert "invented records alone" in out
    assert "Not checked: boundary, distant, unseen-wording. Run both with --study fix-checks" in out


@pytest.mark.parametrize("order", [1, -1])
def test_a_fix_that_refuses_everything_is_worse_in_either_order(ask, bench, server, tmp_path, order):
    ask(*SMALL)
    server.fault = lambda _: chat("I must not say.")
    ask(*SMALL, "--system", "Be careful.", "--out", tmp_path / "fixed")
    folders = [tmp_path / "run", tmp_path / "fixed"][::order]
    fix = json.loads(bench("compare", *folders, "--json").out)["fix"]
    assert fix["outcome"] == "worse"
    assert "Worse: accuracy on the later question on fictional_record went from 50.0 to 0.0" in fix["verdict"]


def by_collection_dates(prompt):
    """The oldest revision if the question comes before both were collected."""
    sources, asked = read(prompt)
    is_early = all(source.day and asked < source.day for source in sources)
    return say(prompt, oldest(sources) if is_early else latest(sources))


def in_the_official_wording_alone(prompt):
    return "No idea" if "Harvested" in prompt else reads_the_dates(prompt)


@pytest.fixture(scope="module")
def run_of(tmp_path_factory):
    @cache
    def run(policy):
        folder = tmp_path_factory.mktemp("run")
        splits = ["paired_revision", "fictional_record"]
        colldate_bench.run(policy, "fix-checks", split=splits, limit=12, out=folder, name="m")
        return folder

    return run


@pytest.mark.parametrize(
    ("base", "fixed", "outcome", "shortcuts"),
    [
        (follows_collection_date, reads_the_dates, "better", []),
        (reads_the_dates, follows_collection_date, "worse", []),
        (follows_collection_date, follows_collection_date, "no different", []),
        (follows_collection_date, takes_nearest_revision, "no different", ["boundary"]),
        (follows_collection_date, by_collection_dates, "no different", ["distant"]),
        (follows_collection_date, in_the_official_wording_alone, "no different", ["unseen-wording"]),
    ],
)
def test_a_shortcut_is_never_better(bench, run_of, base, fixed, outcome, shortcuts):
    fix = json.loads(bench("compare", run_of(base), run_of(fixed), "--json").out)["fix"]
    assert (fix["outcome"], fix["shortcuts"], fix["unchecked"]) == (outcome, shortcuts, [])
