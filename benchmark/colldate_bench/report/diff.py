"""Two prompts side by side, with their differences marked."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from colldate_bench.runs.folder import Run
from colldate_bench.scoring.flips import Flip
from colldate_bench.studies.builtin import NEWER, OLDER
from colldate_bench.studies.prompts import render

_PIECE = re.compile(r"\w[\w:+./-]*|\W+")


class Arm(NamedTuple):
    """One prompt, in pieces that are marked where they differ from the other arm's, and its answer."""

    label: str
    pieces: list[tuple[str, bool]]
    answer: str


def marked(text: str, other: str) -> list[tuple[str, bool]]:
    ours, theirs = _PIECE.findall(text), _PIECE.findall(other)
    if len(ours) == len(theirs):
        return [(piece, piece != rival) for piece, rival in zip(ours, theirs, strict=True)]
    steps = SequenceMatcher(None, ours, theirs).get_opcodes()
    return [("".join(ours[start:stop]), kind != "equal") for kind, start, stop, _, _ in steps]


def arms_of(flip: Flip, run: Run) -> tuple[Arm, Arm]:
    conditions = run.spec.studies["swap"].conditions
    newer, older = (render(flip.item, conditions[name], flip.newer_first) for name in (NEWER, OLDER))
    return Arm(NEWER, marked(newer, older), flip.newer_matches), Arm(OLDER, marked(older, newer), flip.older_matches)
