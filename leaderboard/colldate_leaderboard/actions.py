"""What each `colldate-board` command does."""

import logging
import shlex
from argparse import Namespace
from pathlib import Path

from colldate_bench.runs.entry import FILES, REPLIES, SETTINGS
from colldate_builder.errors import ColldateError
from colldate_builder.support import hub
from colldate_builder.support.terminal import progress
from colldate_builder.support.text import printable
from colldate_leaderboard import site
from colldate_leaderboard.labels import TRACK_NAMES, unseen_options
from colldate_leaderboard.standings import listing_of
from colldate_leaderboard.submit import Draft, draft_entry, write_entry
from colldate_leaderboard.verify import entry_folders, reproduction_of, reproductions, verify_entry

log = logging.getLogger(__name__)


def _show_draft(draft: Draft) -> None:
    submission = draft.submission
    size = f"{len(draft.files[REPLIES]) / 1000:,.0f} kB"
    print(f"The entry {draft.name} publishes these settings, in {SETTINGS}:\n")
    print(printable(draft.files[SETTINGS].decode()))
    print(f"It also publishes the results, and {draft.replies:,} replies with long thoughts abridged ({size}).")
    print(f"Label: {printable(str(draft.label))}. Track: {TRACK_NAMES[draft.label.track].lower()}.")
    if unseen := unseen_options(submission.setup):
        log.warning(
            "the text of %s is withheld and could hold a prompt, so this entry is listed with the mitigations. "
            "To enter the model as it comes, run it without that --engine-arg.",
            ", ".join(unseen),
        )


def _show_next_steps(entry: Path, message: str) -> None:
    print(
        "To publish it, in your fork of colldate:\n",
        f"  git switch -c submit-{entry.name}",
        f"  git add {shlex.quote(str(entry))}",
        f'  git commit -m "{message}"',
        f"  git push -u origin submit-{entry.name}",
        "\nThen open a pull request that changes nothing else.",
        sep="\n",
    )


def submit(arguments: Namespace) -> None:
    # A program may build its own arguments, without the flags that later releases added.
    adapter = getattr(arguments, "adapter_name", None)
    dry_run = getattr(arguments, "dry_run", False)
    draft = draft_entry(
        arguments.run,
        arguments.board,
        name=arguments.name,
        model=arguments.model_name,
        splits=arguments.split,
        adapter=adapter,
    )
    _show_draft(draft)
    if dry_run:
        print("Nothing was written.")
        return
    entry = write_entry(draft, arguments.board, arguments.replace)
    print(f"Wrote and verified {entry}.")
    message = f"Add {entry.name} to the leaderboard"
    if arguments.hub:
        place = f"leaderboard/submissions/{entry.name}"
        print(f"Pull request: {hub.upload(entry, FILES, arguments.hub, message, pull_request_at=place)}")
    else:
        _show_next_steps(entry, message)


def verify(arguments: Namespace) -> int:
    folders = entry_folders(arguments.board)
    marks = reproductions(arguments.board)
    failures = 0
    for folder in folders:
        try:
            entry = verify_entry(folder)
        except ColldateError as error:
            failures += 1
            print(f"FAILED {printable(str(error))}")
            continue
        status = "rescored" if reproduction_of(entry, marks) is None else "reproduced"
        print(f"{status} {entry.name}: {len(entry.run.replies):,} replies, hash {entry.hash}")
    print(f"{len(folders) - failures} of {len(folders)} entries verified.")
    return 1 if failures else 0


def build(arguments: Namespace) -> None:
    site.check_destination(arguments.out)
    folders = entry_folders(arguments.board)
    marks = reproductions(arguments.board)
    listings = []
    with progress("Entries", len(folders)) as advance:
        for folder in folders:
            entry = verify_entry(folder)
            listings.append(listing_of(entry, reproduction_of(entry, marks)))
            advance(1)
    site.write_site(listings, arguments.out)
    noun = "entry" if len(listings) == 1 else "entries"
    print(f"Wrote {len(listings)} {noun}. Open {arguments.out / 'index.html'}.")
