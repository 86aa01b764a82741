"""Gathers a paper's tables and figures, and writes them to a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from colldate_bench.report.figures.canvas import Chart, figure_files
from colldate_bench.report.html import environment
from colldate_bench.report.paper import overview
from colldate_bench.report.paper.charts import charts_of
from colldate_bench.report.paper.measuring import holm_families
from colldate_bench.report.paper.numbered_tables import TABLES, table_of_contrasts
from colldate_bench.report.paper.published import CITATION
from colldate_bench.report.paper.scored_runs import ScoredRun, mixed_pages
from colldate_bench.report.paper.sheets import Sheet, sheet_of
from colldate_bench.report.paper.typeset import document, sheet_latex, sheet_markdown
from colldate_bench.studies.builtin import STUDIES
from colldate_builder.dataset.editions import UNOFFICIAL, latest_edition
from colldate_builder.support.files import pretty_json, read_stored
from colldate_builder.support.folders import FolderKind, claimed, replace_files

_FORMAT = 1
INDEX = "index.html"
_CONTENTS = "paper.json"
_PAPER = FolderKind("paper", _CONTENTS, ("runs", "files"))


class _Contents(msgspec.Struct):
    """paper.json marks the folder as ours, and lists what a later command may replace or remove."""

    format: int
    runs: list[str]
    files: list[str]


class Gap(NamedTuple):
    """What the runs cannot fill, and the flags of the `colldate-bench` commands that would."""

    what: str
    flags: tuple[str, ...]


class Paper(NamedTuple):
    sources: Sequence[ScoredRun]
    sheets: list[Sheet]
    charts: list[Chart]
    gaps: list[Gap]
    warnings: list[str]


def _on_the_runs_edition(flags: str, sources: Sequence[ScoredRun]) -> str:
    """Runs of one earlier edition are completed on that edition, and not on the default."""
    edition, *others = {source.run.spec.dataset.edition for source in sources}
    if others or edition in (latest_edition(), UNOFFICIAL) or "--dataset" in flags:
        return flags
    return f"{flags} --dataset {edition}"


def _gaps(sheets: Sequence[Sheet], sources: Sequence[ScoredRun]) -> Iterator[Gap]:
    written = {sheet.number: sheet for sheet in sheets}
    numbers: dict[tuple[str, ...], list[str]] = {}
    for table in TABLES:
        sheet = written.get(table.number)
        flags = table.flags or (f"--study {table.study}",)
        if sheet is None:
            numbers.setdefault(flags, []).append(str(table.number))
        elif sheet.is_partial:
            numbers.setdefault(flags, []).append(f"{table.number} (its other columns)")
    for flags, found in numbers.items():
        what = ("Table " if len(found) == 1 else "Tables ") + ", ".join(found)
        if flags == ("--study grid",):
            what += " and Figure 2"
        yield Gap(what, tuple(_on_the_runs_edition(each, sources) for each in flags))


def _unused_parts(source: ScoredRun) -> Iterator[str]:
    scored = {(table.study.name, table.split) for table in source.tables}
    for task in source.run.spec.tasks:
        if task.study not in STUDIES:
            yield f"{source.place}: the study {task.study} is your own, so only its report shows it."
        elif (task.study, task.split) not in scored:
            yield f"{source.place}: {task.study} has no finished page of {task.split}, so no table shows that."


def _warnings(sources: Sequence[ScoredRun], sheets: Sequence[Sheet]) -> Iterator[str]:
    for source in sources:
        if not source.results.complete:
            yield f"{source.place} is incomplete, so only its finished pages are counted."
        else:
            yield from (f"{source.place}: {warning}" for warning in source.results.warnings)
        yield from _unused_parts(source)
    yield from (sheet.left_out for sheet in sheets if sheet.left_out)
    yield from mixed_pages(sources)


def assemble(sources: Sequence[ScoredRun], with_published: bool = False) -> Paper:
    families = holm_families(sources)
    found = [
        overview.findings_sheet(sources),
        overview.samples_sheet(sources),
        overview.families_sheet(families),
        overview.models_sheet(sources),
    ]
    of_the_paper = {table.study for table in TABLES}
    own_tables = [table_of_contrasts(study) for name, study in STUDIES.items() if name not in of_the_paper]
    found += [sheet_of(table, sources, families, with_published) for table in (*own_tables, *TABLES)]
    sheets = sorted(filter(None, found), key=lambda sheet: sheet.number or 0)
    charts = charts_of(sources, with_published)
    warnings = list(dict.fromkeys(_warnings(sources, sheets)))
    return Paper(sources, sheets, charts, list(_gaps(sheets, sources)), warnings)


def _files(paper: Paper, command: str) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for sheet in paper.sheets:
        files[f"{sheet.name}.tex"] = sheet_latex(sheet)
        files[f"{sheet.name}.md"] = sheet_markdown(sheet)
        files[f"{sheet.name}.csv"] = sheet.csv
    for chart in paper.charts:
        files.update(figure_files(chart))
    files["all.tex"] = document(paper.sheets, paper.charts)
    template = environment().get_template("paper.html.j2")
    files[INDEX] = template.render(paper=paper, command=command, citation=CITATION)
    return files


def write_paper(paper: Paper, out: Path, command: str) -> None:
    """`command` is how the commands that would fill the gaps begin."""
    with claimed(out, _PAPER):
        earlier = []
        if (out / _CONTENTS).exists():
            earlier = [_CONTENTS, *read_stored(out / _CONTENTS, _Contents, _FORMAT).files]
        files = _files(paper, command)
        contents = _Contents(_FORMAT, [source.place for source in paper.sources], list(files))
        replace_files(out, {_CONTENTS: pretty_json(contents), **files}, presumed_ours=earlier)
