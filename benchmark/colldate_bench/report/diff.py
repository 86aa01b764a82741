"""Two prompts side by side, with their differences marked."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from colldate_bench.runs.folder import Run
from colldate_bench.scoring.flips import Flip
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_bench.studies.prompts import renderer

_PIECE = re.compile(r"\w[\w:+./-]*|\W+")


class Arm(NamedTuple):
    """One prompt, in pieces that are marked where they differ from the other arm's, and its answer."""

    label: str
    pieces: list[tuple[str, bool]]
    answer: str


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    """The pieces of `text`, each with whether it differs from `other`."""
    ours = _PIECE.findall(text)
    theirs = _PIECE.findall(other)
    if len(ours) == len(theirs):
        return [(piece, piece != rival) for piece, rival in zip(ours, theirs, strict=True)]
    pieces = []
    for kind, start, stop, _, _ in SequenceMatcher(None, ours, theirs).get_opcodes():
        pieces.append(("".join(ours[start:stop]), kind != "equal"))
    return pieces


def arms_of(flip: Flip, run: Run) -> tuple[Arm, Arm]:
    conditions = run.spec.studies["swap"].conditions
    render = renderer(run.spec.protocol, run.spec.setup.prompt)
    newer_prompt = render(flip.item, conditions[NEWER], flip.newer_first, 0)
    older_prompt = render(flip.item, conditions[OLDER], flip.newer_first, 0)
    newer_arm = Arm(NEWER, marked(newer_prompt, older_prompt), flip.newer_matches)
    older_arm = Arm(OLDER, marked(older_prompt, newer_prompt), flip.older_matches)
    return newer_arm, older_arm
