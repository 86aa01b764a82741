"""What each `colldate-board` command does."""

import shlex
from argparse import Namespace

from colldate_bench.runs.entry import FILES
from colldate_builder.errors import ColldateError
from colldate_builder.support import hub
from colldate_builder.support.terminal import progress
from colldate_builder.support.text import printable
from colldate_leaderboard import site
from colldate_leaderboard.standings import listing_of
from colldate_leaderboard.submit import submit as write_entry
from colldate_leaderboard.verify import entry_folders, reproduction_of, reproductions, verify_entry


def submit(arguments: Namespace) -> None:
    entry = write_entry(
        arguments.run,
        arguments.board,
        name=arguments.name,
        model=arguments.model_name,
        splits=arguments.split,
        overwrite=arguments.replace,
    )
    message = f"Add {entry.name} to the leaderboard"
    print(f"Wrote and verified {entry}.")
    if arguments.hub:
        place = f"leaderboard/submissions/{entry.name}"
        print(f"Pull request: {hub.upload(entry, FILES, arguments.hub, message, pull_request_at=place)}")
        return
    print(
        "To publish it, in your fork of colldate:\n",
        f"  git switch -c submit-{entry.name}",
        f"  git add {shlex.quote(str(entry))}",
        f'  git commit -m "{message}"',
        f"  git push -u origin submit-{entry.name}",
        "\nThen open a pull request that changes nothing else.",
        sep="\n",
    )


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
