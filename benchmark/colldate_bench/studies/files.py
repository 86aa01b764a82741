"""Reads users' own studies and prompt variants from TOML, and their prompt templates."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from colldate_bench.studies.builtin import prompt_study
from colldate_bench.studies.choosing import check_name_is_free
from colldate_bench.studies.records import Study, Wording
from colldate_bench.studies.template import LONGEST_TEMPLATE, checked_template
from colldate_builder.errors import InputError
from colldate_builder.support.files import read_text, read_toml


class _StudyFile(msgspec.Struct, forbid_unknown_fields=True):
    study: list[Study] = []
    variant: dict[str, Wording] = {}


def _read_study_file(path: Path) -> list[Study]:
    declared = read_toml(path, _StudyFile)
    studies = list(declared.study)
    if "original" in declared.variant:
        raise InputError(f'{path}: "original" names the official prompt. Give the variant another name.')
    if declared.variant:
        studies.append(prompt_study(path.stem, declared.variant, f"The swap under the prompts of {path.name}"))
    if not studies:
        raise InputError(f"{path} declares no [[study]] and no [variant.NAME].")
    return studies


def read_study_files(paths: Iterable[Path]) -> Iterator[Study]:
    """A file's `[[study]]` tables, and one study, named after the file, of its `[variant.NAME]` prompts."""
    for path in paths:
        for study in _read_study_file(path):
            try:
                check_name_is_free(study)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            yield study


def read_template(path: Path) -> str:
    if path.stat().st_size > 4 * LONGEST_TEMPLATE:  # No character takes more than four bytes.
        raise InputError(f"{path} is longer than {LONGEST_TEMPLATE:,} characters.")
    return checked_template(read_text(path))
