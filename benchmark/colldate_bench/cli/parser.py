"""The arguments of `colldate-bench`. The work is in `commands`, imported late so that `--help` is quick."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from colldate_bench.model_flags.options import add_model_options
from colldate_builder.support.command import iso_day, lazy_action, new_parser, non_negative, run_command, whole_number

_COMMANDS = {
    "sweep": "run the models that a TOML file lists, and write their tables",
    "studies": "list the studies",
    "report": "score a run or an entry again, without a model, and export its tables",
    "compare": "say what a fix changed, or how any two runs or entries differ",
    "merge": "join the shards of a run",
    "paper": "write the paper's tables and figures across runs",
    "rows": "write one row a reply, as CSV or Parquet",
    "export": "write a run's results in the Every Eval Ever schema",
}
_SOURCE_HELP = "a run folder, or the folder of a leaderboard entry"


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, as in 1/4")
    return int(found[1]), int(found[2])


def _add_study_file(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--study-file",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="studies or prompt variants of your own, in TOML",
    )


def run_parser() -> argparse.ArgumentParser:
    others = "".join(f"\n  colldate-bench {name:9}{summary}" for name, summary in _COMMANDS.items())
    parser = new_parser(
        "colldate-bench",
        "Measure how far swapping two collection dates moves a model's answers. The same command resumes a run.",
        f"other commands:{others}",
    )
    parser.usage = f"%(prog)s --model ID [--model ID ...] [options]\n       %(prog)s {{{','.join(_COMMANDS)}}} ..."
    parser.set_defaults(action=lazy_action("colldate_bench.cli.sweep.command", "run"))
    group = parser.add_argument_group("what to ask")
    add = group.add_argument
    add("--study", action="append", default=[], metavar="NAME", help="a study, or all (swap); repeatable")
    _add_study_file(group)
    add(
        "--split",
        action="append",
        default=[],
        metavar="NAME",
        help="a split, fixed_subset, or all (the study's own); repeatable",
    )
    add("--prompt", type=Path, metavar="FILE", help="a template of your own, in place of our wording")
    add("--dataset", metavar="DIR|HUB_ID", help="a dataset folder, Hub id or edition (the shipped one)")
    add("--limit", type=whole_number(1), metavar="PAGES", help="pages of each split, in the split's own mix")
    add("--since", type=iso_day, metavar="DAY", help="only pages that changed on this day or later")
    add("--cue", choices=("none", "date", "value"), help="only pages with this cue; none: the text hides their order")
    add("--out", type=Path, metavar="DIR", help="the run folder (runs/MODEL), or that of a sweep (runs/sweep)")
    add("--shard", type=_shard, metavar="I/N", help="only the Ith of N shares of the pages, from 1")
    add("--repeat", type=whole_number(0), nargs="?", const=64, default=0, metavar="N", help="ask N prompts twice (64)")
    add("--subset-from", type=Path, metavar="DIR", help="closed-book: take the misses and hits from this run")
    add(
        "--reuse",
        type=Path,
        action="append",
        default=[],
        metavar="RUN_OR_ENTRY",
        help="take this model's replies to identical requests from there; repeatable",
    )
    add("--full", action="store_true", help="print every table, after the summary")
    add("--json", action="store_true", help="print results.json instead of tables")
    add = parser.add_argument_group("dry run").add_argument
    add("--dry-run", action="store_true", help="count prompts and tokens; load no weights and send nothing")
    add("--show", metavar="PAGE", help="a dry run that prints this page's prompts, by title or id")
    add("--input-price", type=non_negative, metavar="PRICE", help="for a million input tokens")
    add("--output-price", type=non_negative, metavar="PRICE", help="for a million output tokens")
    add_model_options(parser)
    return parser


def sweep_parser() -> argparse.ArgumentParser:
    """It takes the flags of a run too, which then hold for every model."""
    parser = run_parser()
    parser.prog, parser.usage, parser.epilog = "colldate-bench sweep", "%(prog)s FILE [options]", None
    parser.description = "Run the models that a TOML file lists. A flag given here holds for all of them."
    # A flag that is not typed stays None, so that one which is typed holds even where it gives the usual value.
    parser.set_defaults(**dict.fromkeys(vars(parser.parse_args([]))))
    parser.set_defaults(action=lazy_action("colldate_bench.cli.sweep.command", "sweep"))
    parser.add_argument("file", type=Path, metavar="FILE", help="its keys are these flags, under [[models]] or on top")
    parser.add_argument("--only", type=whole_number(1), metavar="N", help="only the Nth model, for a cluster's array")
    return parser


def _add_flags(name: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    match name:
        case "studies":
            _add_study_file(parser)
        case "report":
            add("folder", type=Path, metavar="DIR")
            formats = ("markdown", "csv", "latex")
            add("--export", choices=formats, action="append", default=[], help="write DIR/tables; repeatable")
            add("--out", type=Path, metavar="DIR", help="where to write (the run's folder; for an entry, reports/NAME)")
        case "compare":
            add("folders", type=Path, nargs=2, metavar="DIR")
        case "merge":
            add("folders", type=Path, nargs="+", metavar="DIR")
            add("--out", type=Path, required=True, metavar="DIR")
            add("--same-model", action="store_true", help="the shards asked one model at several addresses")
        case "paper":
            add("folders", type=Path, nargs="+", metavar="RUN_OR_ENTRY", help=_SOURCE_HELP)
            add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or one that this command wrote")
            add("--with-paper", action="store_true", help="add the paper's own figures, credited and set apart")
            add(
                "--common-pages",
                action="store_true",
                help="use only the pages that all runs of a study and split share",
            )
            add(
                "--label", action="append", default=[], metavar="TEXT", help="a run's name; give one for each, in order"
            )
        case "rows":
            add("folder", type=Path, metavar="RUN_OR_ENTRY", help=_SOURCE_HELP)
            add("--out", type=Path, required=True, metavar="FILE", help="ends in .csv or .parquet")
        case "export":
            add("folder", type=Path, metavar="RUN_OR_ENTRY", help=_SOURCE_HELP)
            add("--out", type=Path, required=True, metavar="DIR", help="the record is added under DIR/data")
            add("--model-name", metavar="OWNER/NAME", help="the public name of a local or served model")
            add("--organization", default="unknown", metavar="NAME", help="who ran it (unknown)")
            relationships = ("first_party", "third_party", "collaborative", "other")
            add("--relationship", choices=relationships, default="other", help="theirs to the model's maker (other)")
    if name in ("report", "compare", "merge"):
        add("--json", action="store_true", help="print JSON instead of tables")
    if name in ("report", "merge"):
        add("--full", action="store_true", help="print every table, after the summary")


def _command_parser(name: str) -> argparse.ArgumentParser:
    if name == "sweep":
        return sweep_parser()
    summary = _COMMANDS[name]
    parser = new_parser(f"colldate-bench {name}", f"{summary[0].upper()}{summary[1:]}.")
    module = "paper_commands" if name in ("paper", "rows", "export") else "commands"
    parser.set_defaults(action=lazy_action(f"colldate_bench.cli.{module}", name))
    _add_flags(name, parser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in _COMMANDS:
        return run_command(_command_parser(arguments[0]), arguments[1:])
    return run_command(run_parser(), arguments)
