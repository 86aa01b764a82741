"""Reads users' own studies and prompt variants from TOML."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from colldate_bench.studies.builtin import STUDIES, prompt_study
from colldate_bench.studies.records import Study, Wording
from colldate_builder.errors import InputError
from colldate_builder.support.files import read_toml


class _StudyFile(msgspec.Struct, forbid_unknown_fields=True):
    study: list[Study] = []
    variant: dict[str, Wording] = {}


def read_study_files(paths: Iterable[Path]) -> Iterator[Study]:
    """A file's `[[study]]` tables, and one study, named after the file, of its `[variant.NAME]` prompts."""
    for path in paths:
        declared = read_toml(path, _StudyFile)
        if "original" in declared.variant:
            raise InputError(f'{path}: "original" names the official prompt. Give the variant another name.')
        if declared.variant:
            declared.study.append(
                prompt_study(path.stem, declared.variant, f"The swap under the prompts of {path.name}")
            )
        if not declared.study:
            raise InputError(f"{path} declares no [[study]] and no [variant.NAME].")
        for study in declared.study:
            if study.name in (*STUDIES, "all"):
                raise InputError(f"{path}: the name {study.name!r} is taken by a built-in study.")
            yield study
