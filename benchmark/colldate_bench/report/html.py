"""The HTML environment that the report, the audit and the leaderboard share. Everything is escaped by default."""

from functools import cache, partial

import jinja2

from colldate_bench.report import wording
from colldate_bench.report.figures.canvas import inline_svg, svg_address
from colldate_bench.report.fitting import narrow_parts
from colldate_bench.report.table import interval
from colldate_bench.report.table_files import saved_forms
from colldate_builder import __version__
from colldate_builder.support.text import count_of

_PRINTED_WIDTH = 56  # Ems of a table's type, across A4 paper.


@cache
def environment(*packages: str) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "colldate_bench")]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals |= {"version": __version__, "wording": wording, "count_of": count_of}
    pages.globals |= {"inline_svg": inline_svg, "svg_address": svg_address, "saved_forms": saved_forms}
    pages.globals["page_wide_parts"] = partial(narrow_parts, room=_PRINTED_WIDTH)
    pages.filters["interval"] = interval
    return pages
