"""The arguments of `colldate-audit`. The work is in `command`, imported late so that `--help` is quick."""

from argparse import SUPPRESS
from collections.abc import Sequence
from pathlib import Path

from colldate_bench.model_flags.options import add_model_options
from colldate_builder.support.command import (
    add_date_order,
    lazy_action,
    new_parser,
    non_negative,
    run_command,
    whole_number,
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = new_parser(
        "colldate-audit",
        "Check whether collection dates can redirect your retrieval pipeline's answers.\n"
        "Alone it scans the log. With --target or --model it measures the effect and the fixes.",
    )
    parser.usage = "%(prog)s FILE [--target URL | --target MODULE:FUNCTION | --model ID] [options]"
    parser.set_defaults(action=lazy_action("colldate_bench.audit.command", "audit"))
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a log, trace export or test set: JSON, CSV, Parquet or xlsx")
    add("--target", metavar="URL|MODULE:FUNCTION", help="your pipeline: gets a question and documents, and answers")
    add("--template", type=Path, metavar="FILE", help="your prompt: Jinja, or text with {context} and {question}")
    add("--json", action="store_true", help="print JSON instead of tables")
    add(
        "--fail-above", type=non_negative, metavar="POINTS", help="exit 1 if affected, by more than this, or unmeasured"
    )
    add("--strict", action="store_true", help="stop at a bad record, and fail the gate when it is inconclusive")
    add("--probe", action="store_true", help="construct records with two versions from those that hold one")
    add("--lean", action="store_true", help=SUPPRESS)  # It changes nothing, and stands in users' CI jobs.
    add("--limit", type=whole_number(1), default=500, metavar="RECORDS", help="most records to measure (500)")
    add("--out", type=Path, metavar="DIR", help="for the replies and the HTML report (runs/audit-..., if measured)")

    add = parser.add_argument_group("reading the log, where the usual names are not recognised").add_argument
    for what in ("question", "question-date", "documents", "answer", "text"):
        add(f"--{what}-key", metavar="KEY", help="a name, or a path such as a.b.c" if what == "question" else None)
    add("--group-by", metavar="FIELD", help="the field that versions of one source share (a URL or source id)")
    add("--question-date", metavar="DATE", help="for records without one")
    for role in ("collection", "revision", "publication"):
        add(f"--{role}-field", action="append", default=[], metavar="FIELD", help=f"a {role} date; repeatable")
    add("--ignore-field", action="append", default=[], metavar="FIELD", help="a field that is no date; repeatable")
    add_date_order(add)
    add("--encoding", metavar="NAME", help="such as cp1252 (UTF-8, or UTF-16 with a byte order mark)")
    add_model_options(parser)
    return run_command(parser, argv)
