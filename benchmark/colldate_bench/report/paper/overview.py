"""The tables about the runs themselves: their findings, pages, tests and models."""

from collections import Counter
from collections.abc import Sequence

from colldate_bench.report.losses import negated
from colldate_bench.report.paper.measuring import Families
from colldate_bench.report.paper.scored_runs import (
    ScoredRun,
    ScoredTask,
    by_cohort,
    studies_and_cohorts,
    tasks_of,
)
from colldate_bench.report.paper.sheets import CHANGES, INCOMPLETE, SELECTION, SWAP_SIGN, Sheet
from colldate_bench.report.run_settings import fixes_of, in_words
from colldate_bench.report.table import Number, Table, count_cell, interval, level_cell
from colldate_bench.report.table_files import as_csv
from colldate_bench.report.wording import TERMS, UNINFORMATIVE, finding_of, is_protocol_1

_FINDING_HEADER = ["Model", "Finding", "Robust score", "Swap, selection", "Swap, exact match"]
_NO_SCORE = "A run of protocol 1 asked too little for a robust score."


def _finding_row(task: ScoredTask) -> list[str]:
    swap = task.swap
    score = "" if is_protocol_1(swap) else level_cell(swap.robust_score)
    exact = interval(negated(swap.exact_match))
    if not swap.exact_match.informative:
        exact = Number(f"{exact}†", exact.value, exact.ci)
    return [task.source.label, finding_of(swap), score, interval(negated(swap.selection)), exact]


def findings_sheet(sources: Sequence[ScoredRun]) -> Sheet | None:
    panels = []
    records = []
    cohorts = by_cohort(tasks_of(sources, "swap"))
    for cohort, tasks in cohorts.items():
        rows = [_finding_row(task) for task in tasks]
        panels.append(Table("findings", str(cohort), _FINDING_HEADER, rows, text_columns=2))
        place = [cohort.split, cohort.edition, count_cell(cohort.protocol), count_cell(len(cohort.ids))]
        records += [[*place, *row] for row in rows]
    if not panels:
        return None
    notes = [CHANGES, SWAP_SIGN, SELECTION, f"Robust score: {TERMS['Robust score']}"]
    if any(cohort.protocol == 1 for cohort in cohorts):
        notes.append(_NO_SCORE)
    if any(record[-1].endswith("†") for record in records):
        notes.append(UNINFORMATIVE)
    if not all(source.results.complete for source in sources):
        notes.append(INCOMPLETE)
    flat = Table("findings", "", ["Split", "Edition", "Protocol", "Pages", *_FINDING_HEADER], records)
    return Sheet(None, "findings", "Findings", notes, panels, as_csv(flat))


def _sheet(number: int, title: str, table: Table, note: str) -> Sheet:
    return Sheet(number, f"table-{number}", title, [note], [table], as_csv(table))


def samples_sheet(sources: Sequence[ScoredRun]) -> Sheet:
    rows = []
    for (study, cohort), runs in Counter(studies_and_cohorts(*sources)).items():
        counts = map(count_cell, (len(cohort.ids), cohort.predicates, runs))
        rows.append([study, cohort.split, cohort.edition, *counts])
    header = ["Study", "Split", "Edition", "Pages", "Predicates", "Runs"]
    note = (
        "Intervals resample predicates, the kinds of fact; with under ten, and for fictional "
        "records, they resample pages. These are not the paper's pages."
    )
    return _sheet(8, "The pages of each study", Table("samples", "", header, rows, 3), note)


def families_sheet(families: Families) -> Sheet:
    rows = []
    for (study, by_selection), tests in families.items():
        own = "likelihood" if study == "likelihood" else "exact match"
        scoring = "selection" if by_selection else own
        runs = {test.source for test in tests}
        rows.append([study, scoring, count_cell(len(runs)), count_cell(len(tests))])
    table = Table("families", "", ["Study", "Scoring", "Runs", "Tests"], rows, text_columns=2)
    note = "Each row is one family. The CSV of each table has its raw and adjusted p values."
    return _sheet(9, "The families of Holm's correction", table, note)


def models_sheet(sources: Sequence[ScoredRun]) -> Sheet:
    rows = []
    for source in sources:
        setup = source.setup
        weights = (setup.weights or "not known")[:12]
        row = [source.label, setup.model, weights, source.results.mode, in_words(setup.seeds)]
        row.append(in_words(fixes_of(setup)))
        if row not in rows:  # One model may come in several folders.
            rows.append(row)
    header = ["Label", "Model", "Weights", "Mode", "Seeds", "Fix"]
    note = "Weights are the start of a commit or of a hash of the files. A server's cannot be known."
    return _sheet(11, "The models", Table("models", "", header, rows, len(header)), note)
