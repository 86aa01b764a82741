"""The style that every chart shares, and how one becomes a file or part of a page."""

import base64
import hashlib
import io
import logging
import textwrap
import threading
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Protocol

from lxml import etree
from markupsafe import Markup

from colldate_bench.report.fitting import Block, runs_that_fit
from colldate_builder.support.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

WIDTH = 3.4  # Inches: one column of a two-column paper, and about a phone's screen.
LINE_HEIGHT = 0.125  # Inches.
TALLEST = 8.4  # Inches: what a page holds above a caption.
FILE_TYPES = ("pdf", "svg", "png")

INK = "#1b1f27"
SOFT = "#555e6d"
LINE = "#d7dbe2"
ACCENT = "#1758b8"
SECOND = "#c9821a"  # Far from ACCENT in lightness as well as in hue.
# In a page, these colours follow its light or dark scheme.
_CSS_VARIABLES = {INK: "ink", SOFT: "soft", LINE: "line", ACCENT: "accent", SECOND: "second"}

_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "text.color": INK,
    "text.parse_math": False,  # A model's name may hold dollar signs.
    "axes.edgecolor": SOFT,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "savefig.dpi": 300,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
_NO_TIMESTAMP: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_SVG = "{http://www.w3.org/2000/svg}"
_DRAWING = threading.Lock()  # matplotlib's settings are global.


class Chart(Protocol):
    """The data of a figure, which can draw itself. `name` names its files."""

    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str: ...

    @property
    def caption(self) -> str: ...

    def describe(self) -> str:
        """The figure's numbers, for those who cannot see it."""

    def draw(self, figure: "Figure") -> None: ...

    def __hash__(self) -> int: ...


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` Latin letters. A wide character counts as two."""
    line = one_line(text, 160)
    if any(unicodedata.east_asian_width(sign) == "W" for sign in line):
        width //= 2
    return textwrap.wrap(line, width) or [""]


def parts_of(blocks: Sequence[Block], height_of: Callable[[Block], float], room: float) -> dict[str, tuple[Block, ...]]:
    """The blocks in runs that each fit the room, by the ending of that part's name."""
    first, *others = runs_that_fit(blocks, height_of, room)
    return {"": first} | {f"-part-{number}": run for number, run in enumerate(others, 2)}


def _render(chart: Chart, file_types: Sequence[str]) -> tuple[dict[str, bytes], bool]:
    """The chart's files by type, and whether the font lacks a character of it."""
    import matplotlib
    from matplotlib.figure import Figure

    # The user's matplotlibrc has no say. The salt makes ids the same every time, and a chart's own.
    style: dict[Any, Any] = dict(matplotlib.rcParamsDefault) | _STYLE
    del style["backend"]
    style["svg.hashsalt"] = hashlib.sha256(ascii(chart).encode()).hexdigest()
    files = {}
    with _DRAWING, matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure()
        chart.draw(figure)
        for file_type in file_types:
            content = io.BytesIO()
            figure.savefig(content, format=file_type, metadata=_NO_TIMESTAMP[file_type])
            files[file_type] = content.getvalue()
    lacks_glyphs = any("missing from" in str(warning.message) for warning in caught)
    return files, lacks_glyphs


def figure_files(chart: Chart) -> dict[str, bytes]:
    """The chart as PDF, SVG and PNG, by file name."""
    files, lacks_glyphs = _render(chart, FILE_TYPES)
    if lacks_glyphs:
        log.warning(f"{chart.name}: the PDF and PNG show boxes for letters that their font lacks.")
    return {f"{chart.name}.{file_type}": content for file_type, content in files.items()}


@lru_cache(maxsize=64)
def _svg(chart: Chart) -> bytes:
    files, _ = _render(chart, ["svg"])
    return files["svg"]


def svg_address(chart: Chart) -> str:
    """The SVG file as an address, for a link that saves it."""
    return "data:image/svg+xml;base64," + base64.b64encode(_svg(chart)).decode()


def _in_page_colours(style: str) -> str:
    for colour, variable in _CSS_VARIABLES.items():
        style = style.replace(colour, f"var(--{variable}, {colour})")
    return style


def inline_svg(chart: Chart) -> Markup:
    """An `<svg>` element that fills its container's width, in the colours of the page around it."""
    root = etree.fromstring(_svg(chart), etree.XMLParser(resolve_entities=False, remove_blank_text=True))
    etree.strip_elements(root, f"{_SVG}metadata", f"{_SVG}style")
    for group in list(root.iter(f"{_SVG}g")):
        # Every drawing numbers its groups alike, and a page may hold an id only once.
        if group.attrib.pop("id", "") == "patch_1":
            group.clear()  # The white background.
    for element in root.iterfind(".//*[@style]"):
        element.set("style", _in_page_colours(element.get("style", "")))
    del root.attrib["width"], root.attrib["height"]
    root.set("class", "chart")
    root.set("role", "img")
    root.set("aria-label", one_line(f"{chart.title}. {chart.describe()}"))
    return Markup(etree.tostring(root, encoding="unicode"))
