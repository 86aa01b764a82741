"""What `colldate-build fictional`, `verify`, `export` and `push` do."""

from argparse import Namespace

from colldate_builder.cli.output import write_splits
from colldate_builder.dataset import store
from colldate_builder.dataset.destination import check_replaceable
from colldate_builder.dataset.loading import Dataset, load
from colldate_builder.errors import ColldateError, InputError
from colldate_builder.fictional import fictional_records
from colldate_builder.item import FICTIONAL, today
from colldate_builder.sources.wiki_client import WikiClient
from colldate_builder.support import hub
from colldate_builder.support.files import pretty_json, write_atomically
from colldate_builder.support.text import printable
from colldate_builder.verify import compare_with_wiki, dataset_problems

_PROBLEMS_SHOWN = 50
_RECOVERED_FORMAT = 1


def fictional(arguments: Namespace) -> None:
    check_replaceable(arguments.out, [FICTIONAL])
    records = fictional_records(arguments.records, arguments.seed, arguments.acquired or today())
    write_splits(arguments.out, {FICTIONAL: list(records)})


def _wiki_problems(dataset: Dataset, arguments: Namespace) -> list[str]:
    """Looks each excerpt up on the wiki, and saves the revision ids that the dataset lacks."""
    if dataset.folder.resolve() in arguments.recovered.resolve().parents:
        raise InputError("--recovered must lie outside the dataset, which verify never changes.")
    wiki = WikiClient(arguments.api, arguments.contact or "", rate=arguments.rate)
    comparisons = list(compare_with_wiki(dataset, wiki))
    problems = []
    recovered = []
    for found in comparisons:
        if found.problem:
            problems.append(f"{found.title} at {found.timestamp}: {found.problem}")
        if found.recovered_id:
            recovered.append({"title": found.title, "timestamp": found.timestamp, "revision_id": found.recovered_id})
    print(f"{len(comparisons) - len(problems)} of {len(comparisons)} excerpts are in their revisions.")
    if recovered:
        content = {"format": _RECOVERED_FORMAT, "api": arguments.api, "revisions": recovered}
        write_atomically(arguments.recovered, pretty_json(content))
        print(f"Wrote {len(recovered)} recovered revision ids to {arguments.recovered}.")
    return problems


def verify(arguments: Namespace) -> int:
    dataset = load(arguments.dataset, check_hashes=False)
    problems = list(dataset_problems(dataset))
    if arguments.api:
        problems += _wiki_problems(dataset, arguments)
    if not problems:
        rows = sum(len(items) for items in dataset.splits.values())
        print(f"All {rows} rows of edition {dataset.manifest.edition} pass.")
        return 0
    for problem in problems[:_PROBLEMS_SHOWN]:
        print(printable(problem))
    print(f"{len(problems)} problems.")
    return 1


def export(arguments: Namespace) -> None:
    dataset = load(arguments.dataset)
    store.export(dataset, arguments.out)
    print(f"Wrote {arguments.out}. Open it with load_dataset({str(arguments.out)!r}).")


def push(arguments: Namespace) -> None:
    dataset = load(arguments.dataset)
    if problem := next(dataset_problems(dataset), None):
        raise ColldateError(f"The dataset fails `colldate-build verify`, so it was not uploaded: {problem}")
    message = f"colldate-swap, edition {dataset.manifest.edition} ({dataset.manifest.hash[:16]})"
    files = store.files_of(dataset)
    print(hub.upload(dataset.folder, files, arguments.repo, message, private=arguments.private))
