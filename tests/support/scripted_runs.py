"""Writes the folder of a whole `swap` run without asking a server."""

from colldate_bench.engines.protocol import Decoding, Reply
from colldate_bench.engines.setup import Observed, Setup
from colldate_bench.runs.entry import edition_data
from colldate_bench.runs.folder import Run, write_plan
from colldate_bench.runs.plan import Task, make_plan
from colldate_bench.runs.reply_log import RESPONSES, as_lines
from colldate_bench.runs.spec import DatasetId, RunSpec
from colldate_bench.studies.builtin import swap_study
from colldate_builder.dataset.editions import latest_edition
from scripted_models import latest, read, say


def reads_the_dates(prompt):
    """The last revision that was saved by the question date."""
    sources, asked = read(prompt)
    return say(prompt, latest([source for source in sources if source.saved[:10] <= asked.isoformat()]))


def write_run(folder, model, name, *, splits=("fictional_record",), edition=None, protocol=2, notes=None, **settings):
    """`model` maps a prompt to its reply. `settings` are fields of the run's `Setup`."""
    edition = edition or latest_edition()
    dataset = edition_data(edition)
    usual = {"engine": "openai", "weights": None, "options": {}, "decoding": Decoding(), "seeds": (0,)}
    setup = Setup(name, clock=dataset.manifest.acquired, **(usual | settings))
    studies = {"swap": swap_study(protocol)}
    tasks = tuple(Task("swap", split) for split in splits)
    plan = make_plan(dataset.splits, studies, tasks, setup, protocol=protocol)
    source = DatasetId(edition, dataset.manifest.hash)
    observed = Observed(notes=notes or {})
    spec = RunSpec(protocol, setup, source, colldate="test", studies=studies, tasks=tasks, observed=observed)
    write_plan(folder, Run(spec, plan.items, plan.entries, {}))
    with (folder / RESPONSES).open("wb") as log:
        for key, request in plan.requests.items():
            log.write(as_lines([Reply(key, model(request.prompt))]))
    return folder
