"""A sheet as LaTeX and as Markdown, and the LaTeX document that shows every sheet and figure."""

from collections.abc import Sequence
from string import ascii_uppercase

from colldate_bench.report.figures import Chart
from colldate_bench.report.fitting import runs_that_fit
from colldate_bench.report.formats import as_markdown, markdown_text
from colldate_bench.report.latex import latex_text, tabular
from colldate_bench.report.paper.sheets import Sheet
from colldate_bench.report.table import Table

_PAGE_LINES = 52  # A float cannot break across pages, so a long sheet becomes several.
_PANEL_LINES = 5  # A panel's title, header and rules.

_FLOAT_START = r"""\begin{table*}[tp]
\centering\footnotesize\setlength{\tabcolsep}{4pt}
\providecommand{\resizebox}[3]{#3}% With graphicx, a panel that is too wide shrinks."""
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1.8cm]{geometry}
\usepackage{booktabs,graphicx,iftex}"""


def sheet_markdown(sheet: Sheet) -> str:
    blocks = [f"## {markdown_text(sheet.heading)}\n"]
    for panel in (*sheet.panels, *sheet.published):
        if panel.title:
            blocks.append(f"**{markdown_text(panel.title)}**\n")
        blocks.append(as_markdown(panel))
    blocks.append(markdown_text(" ".join(sheet.notes)) + "\n")
    return "\n".join(blocks)


def _lines_of(panel: Table) -> int:
    return len(panel.rows) + _PANEL_LINES


def sheet_latex(sheet: Sheet) -> str:
    """`table*` floats that need booktabs alone. The document that holds them numbers them."""
    lines = []
    floats = runs_that_fit((*sheet.panels, *sheet.published), _lines_of, _PAGE_LINES)
    for part, panels in enumerate(floats):
        lines.append(_FLOAT_START)
        for panel in panels:
            if panel.title:
                lines.append(rf"\textit{{{latex_text(panel.title)}}}\par\smallskip")
            lines += [_SHRINK_TO_FIT + "{%", tabular(panel, booktabs=True).rstrip() + r"}\par\medskip"]
        if part:
            lines.append(r"\addtocounter{table}{-1}")
            lines.append(rf"\caption[]{{{latex_text(sheet.title)}, continued.}}")
        else:
            caption = latex_text(" ".join([f"{sheet.title}.", *sheet.notes]))
            lines.append(rf"\caption{{{caption}}}\label{{tab:{sheet.name}}}")
        lines.append(r"\end{table*}")
    return "\n".join(lines) + "\n"


def _stand_ins(text: str) -> list[str]:
    """pdfLaTeX stops at a letter that it has no font for. Such a letter prints as its code instead."""
    lines = [r"\ifPDFTeX\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}"]
    for sign in sorted(set(text)):
        if not sign.isascii():
            code = f"{ord(sign):04X}"
            is_known = rf"\ifcsname u8:\detokenize{{{sign}}}\endcsname"
            lines.append(rf"{is_known}\else\DeclareUnicodeCharacter{{{code}}}{{[U+{code}]}}\fi")
    return [*lines, r"\fi"]


def document(sheets: Sequence[Sheet], charts: Sequence[Chart]) -> str:
    """Inputs each table under the paper's number or else a letter, and each figure."""
    body = []
    letters = iter(ascii_uppercase)
    for sheet in sheets:
        number = sheet.number or next(letters)
        body.append(rf"\renewcommand{{\thetable}}{{{number}}}\input{{{sheet.name}}}")
    body.append(r"\clearpage")
    for chart in charts:
        picture = rf"\includegraphics[width=3.4in,height=.85\textheight,keepaspectratio]{{{chart.name}.pdf}}"
        caption = rf"\textbf{{{latex_text(chart.title)}.}} {latex_text(chart.caption)}"
        body += [rf"\begin{{figure}}[p]\centering{picture}\par", rf"{caption}\end{{figure}}"]
    text = "".join(map(sheet_latex, sheets))
    lines = [_PREAMBLE, *_stand_ins(text), r"\extrafloats{100}", r"\begin{document}", *body, r"\end{document}"]
    return "\n".join(lines) + "\n"
