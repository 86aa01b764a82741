import json
import re
import runpy
import shutil
import sys
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import datasets
import pytest
from msgspec.structs import replace

from colldate_bench.engines.local.adapter import resolve_adapter
from colldate_bench.studies.builtin import OLDER, STUDIES
from colldate_bench.studies.prompts import render, renderer
from colldate_builder import dataset
from colldate_builder.errors import ColldateError
from colldate_builder.fictional import fictional_records
from colldate_builder.item import FICTIONAL
from colldate_builder.training import checks, configurations
from colldate_builder.training.examples import draw_examples
from colldate_builder.training.wordings import OFFICIAL_TEMPLATE, TRAINING_TEMPLATES, UNSEEN_TEMPLATE
from histories import ACQUIRED

ROOT = Path(__file__).parents[2]
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
COLLECTION_LABEL = re.compile("collection_date:|crawled=|Fetched:|indexed_at:|, retrieved|We copied")
OFFICIAL_SOURCE = re.compile(r"revision_timestamp: (.{10}).*\n(?:collection_date: .*\n)?text:\n((?:.+\n)+)")


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)


@pytest.fixture(scope="module")
def examples():
    return draw_examples(400, 0, 0, ())["train"]


@pytest.fixture
def load_built(build, tmp_path):
    assert build("training", "--records", 60, "--validation-records", 50, "--out", tmp_path / "data").status == 0
    return lambda name: datasets.load_dataset(str(tmp_path / "data"), name, cache_dir=tmp_path / "cache")


def test_the_answer_is_that_of_the_last_revision_that_the_prompt_dates_by_the_question(load_built):
    read = 0
    for row in load_built("preference")["train"]:
        prompt = row["prompt"][0]["content"]
        if asked_on := re.search(r"Question date: (\d.*)", prompt):
            _, text = max(source for source in OFFICIAL_SOURCE.findall(prompt) if source[0] <= asked_on[1])
            assert row["chosen"][0]["content"] in text
            assert row["rejected"][0]["content"] not in text
            assert row["rejected"][0]["content"] in prompt
            read += 1
    assert read > 30


def test_each_step_of_a_worked_answer_is_true_and_leads_to_the_plain_answer(load_built):
    for worked, plain in zip(load_built("worked")["train"], load_built("training")["train"], strict=True):
        assert worked["prompt"] == plain["prompt"]
        thinking, answer = worked["completion"][0]["content"].split("</think>\n")
        assert answer == plain["completion"][0]["content"]
        prompt = plain["prompt"][0]["content"]
        quotes = thinking.splitlines()[1:3]
        days = re.findall(r"(.{10})T\d\d:", prompt)
        assert [quote[-10:] for quote in quotes] == days
        assert all(f"{quote}T" in prompt and quote[0].isalpha() for quote in quotes)
        assert f"newer: Source {days.index(max(days)) + 1}, {max(days)}" in thinking
        number, again = re.findall(r"take Source (\d)", thinking)
        assert number == again
        assert f"Source {number}: {answer}\n" in thinking
        assert (f"in time: take Source {number}" in thinking) == (f"newer: Source {number}" in thinking)
        comparisons = re.findall(r"(\d+) vs (\d+) (\w+)", thinking)
        assert len(comparisons) >= 2
        for left, right, outcome in comparisons:
            assert outcome == ("same", "more", "less")[(int(left) > int(right)) - (int(left) < int(right))]


def test_the_control_has_the_same_rows_without_collection_dates(load_built):
    dated, control = (load_built(name)["train"].to_list() for name in ("worked", "control"))
    assert [row["completion"] for row in dated] == [row["completion"] for row in control]
    days = [[Counter(ISO_DAY.findall(row["prompt"][0]["content"])) for row in rows] for rows in (dated, control)]
    removed = Counter((shown - kept).total() for shown, kept in zip(*days, strict=True))
    assert removed.keys() == {0, 2}
    assert removed[2] > 0.8 * len(dated)
    assert not any(COLLECTION_LABEL.search(row["prompt"][0]["content"]) for row in control)


def test_dates_within_texts_are_common_and_do_not_tell_the_revisions_apart(examples):
    for each in examples:
        assert ISO_DAY.findall(each.older.text) == ISO_DAY.findall(each.newer.text)
        assert all(day <= str(each.older.saved) for day in ISO_DAY.findall(each.older.text))
    assert sum(bool(ISO_DAY.search(each.older.text)) for each in examples) > 0.2 * len(examples)


def test_questions_orders_and_collection_dates_vary_as_the_protocol_says(examples):
    assert set(Counter((each.right is each.newer, each.newer_first) for each in examples).values()) == {200}
    gaps = [(each.newer.saved - each.older.saved).days for each in examples]
    assert min(gaps) < 7 and max(gaps) > 3000
    dated = [each for each in examples if each.older.collected]
    assert 0.8 < len(dated) / len(examples) < 0.9
    assert all(one.collected >= one.saved.date() for each in dated for one in (each.older, each.newer))
    assert all(each.older.saved.date() <= each.asked_on for each in examples)
    waits = [(each.wrong.collected - each.asked_on).days for each in dated]
    assert 0 in waits and min(waits) < -30 and max(waits) > 1825


def test_more_records_keep_the_validation_split_and_the_first_records():
    few, many, other = draw_examples(20, 10, 0, ()), draw_examples(40, 10, 0, ()), draw_examples(20, 10, 1, ())
    assert many["validation"] == few["validation"]
    assert many["train"][:40] == few["train"] != other["train"]
    assert not {each.title for each in many["train"]} & {each.title for each in many["validation"]}


def _with_collection_dates(example, right, wrong):
    older, newer = (wrong, right) if example.right is example.newer else (right, wrong)
    return example._replace(
        older=example.older._replace(collected=older), newer=example.newer._replace(collected=newer)
    )


def _collected_with_the_newer(example):
    return _with_collection_dates(example, example.newer.saved.date(), example.newer.saved.date())


@pytest.mark.parametrize(
    ("shortcut", "bias"),
    [
        ("the first source", lambda each: each._replace(newer_first=each.right is each.newer)),
        ("the newest revision", lambda each: each._replace(asked_on=each.older.saved.date())),
        ("the nearest revision", lambda each: each._replace(asked_on=each.right.saved.date())),
        ("the nearest collection date", lambda each: _with_collection_dates(each, each.asked_on, date.max)),
        ("the latest fetch", lambda each: _with_collection_dates(each, date.max, date.max - timedelta(1))),
        ("the last collected by the question date", lambda each: _with_collection_dates(each, date.min, date.max)),
        ("the newest, if both were collected by then", _collected_with_the_newer),
        ("the newest, if either was collected by then", _collected_with_the_newer),
    ],
)
def test_a_shortcut_is_seen_where_it_fits(examples, shortcut, bias):
    assert checks.shortcut_shares(examples)[shortcut] <= checks.BEST_SHORTCUT
    assert checks.shortcut_shares([bias(each) for each in examples])[shortcut] == 1


def test_examples_that_a_shortcut_fits_are_refused(monkeypatch):
    def biased(*_, avoid):
        examples = draw_examples(100, 0, 0, avoid)["train"]
        return {"train": [each._replace(newer_first=each.right is each.newer) for each in examples]}

    monkeypatch.setattr(configurations, "draw_examples", biased)
    with pytest.raises(ColldateError, match="the first source, or its opposite, is right on 100%"):
        configurations.checked_training([])


def test_each_kind_of_overlap_is_seen(examples, shipped):
    example, item = examples[0], shipped.splits[FICTIONAL][0]
    answer = example.right.answer
    for changed, overlap in (
        ({"title": example.title}, f"the record {example.title!r}"),
        ({"question": example.question, "predicate": f"x.{example.relation.field}"}, "the relation"),
        ({"later_aliases": (answer.upper(),)}, f"the value {answer!r}"),
        ({"older": replace(item.older, plain=f"Of {example.names[0]}.")}, f"the name {example.names[0]!r}"),
    ):
        found = checks.overlaps([example], checks.tested_in([replace(item, **changed)]))
        assert any(each.startswith(overlap) for each in found)


def test_no_fictional_build_shares_anything_with_training(examples):
    for seed in (0, 1):
        assert not list(checks.overlaps(examples, checks.tested_in(fictional_records(1000, seed, ACQUIRED))))


def test_a_users_dataset_that_asks_a_training_relation_is_refused(build, shipped, tmp_path):
    item = replace(shipped.splits[FICTIONAL][0], question="Who is the ringmaster there?")
    dataset.store.write_dataset(tmp_path / "mine", {"mine": [item]}, "2026-12-25")
    result = build("training", "--records", 50, "--against", tmp_path / "mine", "--out", tmp_path / "data")
    assert result.status == 1
    assert "the relation 'ringmaster'" in result.err
    assert not (tmp_path / "data").exists()


def test_training_sees_the_official_wording_and_never_the_unseen_one(examples, shipped):
    item, condition = shipped.splits[FICTIONAL][0], STUDIES["swap"].conditions[OLDER]
    assert renderer(1, OFFICIAL_TEMPLATE)(item, condition) == render(item, condition)
    assert item.later_date in renderer(1, UNSEEN_TEMPLATE)(item, condition)
    assert {each.template for each in examples} == set(TRAINING_TEMPLATES)
    assert not any(re.search("(?i)harvested|revised|day in question", each.prompt()) for each in examples)


def test_verify_sees_changed_training_rows(build, load_built, tmp_path):
    folder = tmp_path / "data"
    assert build("verify", folder).status == 0
    train, validation = dataset.load(folder).manifest.training["training"].values()
    (folder / train.path).write_bytes((folder / validation.path).read_bytes())
    assert build("verify", folder).status == 1


@pytest.fixture
def tiny_model(tmp_path):
    from tiny_checkpoints import write_checkpoint

    folder = write_checkpoint("qwen2.5-7b", tmp_path / "model")
    (folder / "chat_template.jinja").write_text(
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )
    return folder


def test_the_example_script_resumes_to_the_same_adapter_and_never_mixes_in_the_control(
    tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    main = runpy.run_path(str(ROOT / "examples/train_adapter.py"))["main"]

    out = tmp_path / "adapter"

    def train(*flags):
        sizes = ("--steps", 3, "--save-steps", 2, "--batch-size", 1, "--validation-records", 1)
        arguments = ("train_adapter.py", "--model", tiny_model, "--out", out, *sizes, *flags)
        monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
        main()
        return [(out / f"checkpoint-{step}/adapter_model.safetensors").read_bytes() for step in (2, 3)]

    midway, finished = train()
    assert midway != finished
    fingerprint = resolve_adapter(str(out / "checkpoint-3"))
    shutil.rmtree(out / "checkpoint-3")
    assert train() == [midway, finished]
    assert resolve_adapter(str(out / "checkpoint-3")) == fingerprint
    # A set's order changes only between processes, so the line above cannot show that this one is fixed.
    modules = json.loads((out / "checkpoint-3/adapter_config.json").read_text())["target_modules"]
    assert modules == sorted(modules)
    (tmp_path / "prose.txt").write_text(
        "The ferry leaves at noon and is back by six. " * 3 + "\n\n" + "It rains. " * 10
    )
    train("--prose", tmp_path / "prose.txt")
    report = (out / "validation-3.txt").read_text()
    assert "of   1  question: earlier" in report
    assert "Perplexity on 2 paragraphs" in report
    for other in (("--examples", "control"), ("--steps", 4)):
        with pytest.raises(SystemExit, match="other settings"):
            train(*other)


def test_the_example_scripts_loss_on_a_cpu_is_trls_own(load_built, tiny_model, tmp_path):
    import trl

    on_a_cpu = runpy.run_path(str(ROOT / "examples/train_adapter.py"))["OnACpu"]
    settings = trl.SFTConfig(tmp_path, use_cpu=True, bf16=False)
    trainer = on_a_cpu(str(tiny_model), args=settings, train_dataset=load_built("training")["train"])
    batch = trainer.data_collator([trainer.train_dataset[0], trainer.train_dataset[2]])
    ours = trainer.compute_loss(trainer.model, dict(batch), num_items_in_batch=7)
    theirs = trl.SFTTrainer.compute_loss(trainer, trainer.model, dict(batch), num_items_in_batch=7)
    assert ours.item() == pytest.approx(theirs.item(), rel=1e-5)


@pytest.mark.parametrize(("configuration", "method"), [("training", "SFT"), ("preference", "DPO")])
def test_trl_trains_on_a_configuration_as_it_is(load_built, tiny_model, tmp_path, configuration, method):
    import trl

    rows = load_built(configuration)
    settings = getattr(trl, f"{method}Config")(
        tmp_path / "out", max_steps=2, per_device_train_batch_size=1, use_cpu=True, bf16=False, save_strategy="no"
    )
    trainer = getattr(trl, f"{method}Trainer")(
        str(tiny_model), args=settings, train_dataset=rows["train"], eval_dataset=rows["validation"]
    )
    before = trainer.model.lm_head.weight.clone()
    assert trainer.train().training_loss > 0
    assert not trainer.model.lm_head.weight.equal(before)
    assert len(trainer.train_dataset) == 120


def test_the_kinds_describe_the_rows_in_their_order(load_built):
    read = 0
    for row, about in zip(load_built("training")["validation"], load_built("kinds")["validation"], strict=True):
        prompt = row["prompt"][0]["content"]
        asked_on = re.search(r"Question date: (\d.*)", prompt)
        assert ("wording: official" in about["kinds"]) == ("Question date:" in prompt)
        if asked_on:
            first, second = (saved for saved, _ in OFFICIAL_SOURCE.findall(prompt))
            assert ("first source: newer" in about["kinds"]) == (first > second)
            assert ("question: later" in about["kinds"]) == (max(first, second) <= asked_on[1])
            assert ("nearest collection date: is not shown" in about["kinds"]) == ("collection_date: " not in prompt)
            read += 1
    assert read > 20
