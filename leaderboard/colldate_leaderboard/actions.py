"""What each `colldate-board` command does."""

import logging
import shlex
from argparse import Namespace
from pathlib import Path

from colldate_bench.runs.entry import FILES, REPLIES, SETTINGS
from colldate_builder.errors import ColldateError
from colldate_builder.support import hub
from colldate_builder.support.folders import check_folder
from colldate_builder.support.terminal import progress
from colldate_builder.support.text import printable
from colldate_leaderboard import site
from colldate_leaderboard.cache import verified_anew, verified_once
from colldate_leaderboard.labels import unseen_options
from colldate_leaderboard.repository import repository_address
from colldate_leaderboard.submit import Draft, draft_entry, write_entry
from colldate_leaderboard.training import training_words
from colldate_leaderboard.verify import entry_folders, reproductions

log = logging.getLogger(__name__)


def _show_draft(draft: Draft) -> None:
    entry = draft.listing
    submission = entry.submission
    size = f"{len(draft.files[REPLIES]) / 1000:,.0f} kB"
    print(f"The entry {entry.name} publishes these settings, in {SETTINGS}:\n")
    print(printable(draft.files[SETTINGS].decode()))
    print(f"It also publishes the results, and {entry.replies:,} replies with long thoughts abridged ({size}).")
    print(f"Mode: {printable(entry.label.mode)}. Track: {entry.label.track}.")
    print(f"It states that the model is {training_words(submission.trained_on)}. --trained-on changes that.")
    if unseen := unseen_options(submission.setup):
        log.warning(
            "the text of %s is withheld and could hold a prompt, so this entry is listed with the mitigations. "
            "To enter the model as it comes, run it without that --engine-arg.",
            ", ".join(unseen),
        )


def _show_next_steps(entry: Path, message: str, repository: str | None) -> None:
    if repository is None:
        print(
            "This copy of colldate names no public repository, so there is no address for a pull request. "
            "If you know one, give --repository. `colldate-board build` shows the entry on your own board."
        )
        return
    branch = f"submit-{entry.name}"
    print(
        f"To publish it, in a clone of your fork of {repository}:\n",
        f"  git switch -c {branch}",
        f"  git add {shlex.quote(str(entry))}",
        f'  git commit -m "{message}"',
        f"  git push -u origin {branch}",
        f"\nThen open a pull request that changes nothing else, at {repository}/pulls",
        sep="\n",
    )


def submit(arguments: Namespace) -> None:
    repository = repository_address(arguments.repository)
    draft = draft_entry(
        arguments.run,
        arguments.board,
        name=arguments.name,
        model=arguments.model_name,
        splits=arguments.split,
        adapter=arguments.adapter_name,
        trained_on=arguments.trained_on,
    )
    _show_draft(draft)
    if arguments.dry_run:
        print("Nothing was written.")
        return
    entry = write_entry(draft, arguments.board, arguments.replace)
    print(f"Wrote and verified {entry}.")
    message = f"Add {entry.name} to the leaderboard"
    if arguments.hub:
        place = f"leaderboard/submissions/{entry.name}"
        print(f"Pull request: {hub.upload(entry, FILES, arguments.hub, message, pull_request_at=place)}")
    else:
        _show_next_steps(entry, message, repository)


def verify(arguments: Namespace) -> int:
    folders = entry_folders(arguments.board)
    marks = reproductions(arguments.board)
    failures = 0
    for folder in folders:
        try:
            entry = verified_anew(folder).with_mark(marks)
        except ColldateError as error:
            failures += 1
            print(f"FAILED {printable(str(error))}")
            continue
        print(f"{entry.status} {entry.name}: {entry.replies:,} replies, hash {entry.hash}")
    print(f"{len(folders) - failures} of {len(folders)} entries verified.")
    return 1 if failures else 0


def build(arguments: Namespace) -> None:
    repository = repository_address(arguments.repository)
    check_folder(arguments.out, site.SITE)
    folders = entry_folders(arguments.board)
    marks = reproductions(arguments.board)
    listings = []
    with progress("Entries", len(folders)) as advance:
        for folder in folders:
            listings.append(verified_once(folder).with_mark(marks))
            advance(1)
    site.write_site(listings, arguments.out, repository)
    noun = "entry" if len(listings) == 1 else "entries"
    print(f"Wrote {len(listings)} {noun}. Open {arguments.out / 'index.html'}.")
