"""Turns the names and declarations that a user gives into checked studies."""

from collections.abc import Iterator, Sequence

from colldate_bench.studies.builtin import FIX_CHECKS, STUDIES
from colldate_bench.studies.records import Study
from colldate_builder.errors import InputError, unknown
from colldate_builder.support.checks import checked

ALL = "all"
_SETS = {ALL: tuple(STUDIES), FIX_CHECKS: ("swap", "boundary", "distant", "unseen-wording")}


def check_name_is_free(study: Study) -> None:
    """Results and reports know the built-in studies by name, and rely on their conditions."""
    if study.name in _SETS or STUDIES.get(study.name, study) != study:
        raise InputError(f"The name {study.name!r} is taken by a built-in study. Give yours another.")


def _studies_of(wanted: str | Study) -> Iterator[Study]:
    if isinstance(wanted, Study):
        study = checked(wanted, Study, f"The study {wanted.name!r}")
        check_name_is_free(study)
        yield study
    elif isinstance(wanted, str) and wanted in _SETS:
        yield from (STUDIES[name] for name in _SETS[wanted])
    elif isinstance(wanted, str) and wanted in STUDIES:
        yield STUDIES[wanted]
    else:
        raise unknown("study", wanted, (*STUDIES, *_SETS))


def choose_studies(wanted: Sequence[str | Study]) -> dict[str, Study]:
    chosen: dict[str, Study] = {}
    for each in wanted:
        for study in _studies_of(each):
            if chosen.setdefault(study.name, study) != study:
                raise InputError(f"Two different studies are named {study.name!r}. Rename one.")
    return chosen
