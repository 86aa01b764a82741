"""Writes a user's Jinja template anew, without the fetch date."""

import re
from collections.abc import Sequence

from colldate_bench.audit.prompts.exposure import reaches_of
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.options import LogOptions
from colldate_bench.audit.records.record import Record
from colldate_builder.errors import InputError

_WHOLE_METADATA = re.compile(r"\{\{-?\s*(\w+\.meta(?:data)?)\s*(?:\|[^}]*)?\}\}")
_ALL_ITEMS = re.compile(r"(\{%-?\s*for (\w+), *\w+ in \w+\.meta(?:data)?\.items\(\))( if [^%]*?)?(\s*-?%\})")


def _without_named(source: str, keys: Sequence[str]) -> str:
    """Without each output of a key, its label, and the `if`, the brackets or the line that hold nothing else."""
    key = rf"\b(?:{'|'.join(map(re.escape, keys))})\b"
    labelled = rf"""(?:(?:[^\W\d]\w* )?[^\W\d]\w*[:=]? ?)?(?P<quote>["']?)\{{\{{[^{{}}]*{key}[^{{}}]*\}}\}}(?P=quote)"""
    forms = (
        rf"\{{%-?\s*if [^%]*{key}[^%]*%\}}[^{{}}]*{labelled}[^{{}}]*\{{%-?\s*endif\s*-?%\}}",
        rf"[\[(]{labelled}[\])] ?",
        rf"^[ \t*#>-]*{labelled}[.*]*[ \t]*\n",
        rf"[,;]? ?{labelled}(?=[\])>])",
        rf"{labelled}[,;]? ?",
    )
    for form in forms:
        source = re.sub(form, "", source, flags=re.MULTILINE)
    return source


def _with_filtered_loops(source: str, keys: Sequence[str]) -> str:
    def filtered(loop: re.Match[str]) -> str:
        other_test = f" and ({loop[3].removeprefix(' if ')})" if loop[3] else ""
        return f"{loop[1]} if {loop[2]} not in {list(keys)!r}{other_test}{loop[4]}"

    as_a_loop = r"{% for key, value in \1.items() %}{{ key }}: {{ value }}\n{% endfor %}"
    return _ALL_ITEMS.sub(filtered, _WHOLE_METADATA.sub(as_a_loop, source))


def template_without_fetch_date(template: PromptTemplate, records: Sequence[Record], options: LogOptions) -> str | None:
    """The whole new template, once it is seen to hide the date and nothing else. None where no such was found."""
    fetched = {
        name for record in records for dates in record.dates for name in dates if dates[name].role == "collection"
    }
    keys = sorted({name.rpartition(".")[2] for name in fetched})
    source = _with_filtered_loops(_without_named(template.source, [*keys, "collection_date"]), keys)
    try:
        changed = PromptTemplate(options, template.path, source)
        for record in records:
            wanted = reaches_of(record, template)
            wanted |= dict.fromkeys(fetched & wanted.keys(), "hidden")
            if reaches_of(record, changed) != wanted or not changed.shows_text(record):
                return None
    except InputError:
        return None
    return f"{{# In place of all of {template.path}: -#}}\n{source}"
