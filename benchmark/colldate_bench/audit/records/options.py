"""What a user may say about how to read a log."""

import io
from typing import NamedTuple

from colldate_builder.errors import InputError, option
from colldate_builder.support.checks import checked
from colldate_builder.support.dates import DateOrder, read_date


class LogOptions(NamedTuple):
    """How to read a log. Each field is the `colldate-audit` flag of the same name."""

    question_key: str | None = None
    question_date_key: str | None = None
    documents_key: str | None = None
    answer_key: str | None = None
    text_key: str | None = None
    group_by: str | None = None
    question_date: str | None = None
    collection_field: tuple[str, ...] = ()
    revision_field: tuple[str, ...] = ()
    publication_field: tuple[str, ...] = ()
    ignore_field: tuple[str, ...] = ()
    date_order: DateOrder = None
    encoding: str | None = None


def checked_options(options: LogOptions | None) -> LogOptions:
    """Options from Python or from flags, checked before the log is opened."""
    if options is None:
        return LogOptions()
    if not isinstance(options, LogOptions):
        raise InputError(f"options must be a LogOptions, not a {type(options).__name__}.")
    # One name may stand for a list of one, as a flag that is given once does.
    given = options._asdict()
    for name, value in given.items():
        if name.endswith("_field") and isinstance(value, str):
            given[name] = (value,)
    options = checked(LogOptions(**given), LogOptions, "options")
    if options.encoding:
        try:
            io.TextIOWrapper(io.BytesIO(), options.encoding)
        except LookupError:
            raise InputError(f"{option('encoding')} names no known encoding: {options.encoding!r}.") from None
    if options.question_date:
        try:
            read_date(options.question_date, options.date_order)
        except ValueError as error:
            raise InputError(f"{option('question_date')}: cannot read {options.question_date!r}: {error}.") from None
    return options
