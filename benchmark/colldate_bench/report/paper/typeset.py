"""A sheet as LaTeX and as Markdown, and the LaTeX document that shows every sheet and figure."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from colldate_bench.report.figures.canvas import Chart
from colldate_bench.report.fitting import runs_that_fit
from colldate_bench.report.latex import MOST_LINES, SMALL_TYPE, Typeset, latex_text, stand_ins, tabulars
from colldate_bench.report.paper.sheets import Sheet
from colldate_bench.report.table_files import as_markdown, markdown_text

_AROUND_A_TABULAR = 3  # Lines, for its title, its rules and the gap below.

_PREAMBLE = r"""\documentclass{article}
\usepackage{booktabs,graphicx,iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}\fi
\extrafloats{400}"""


def sheet_markdown(sheet: Sheet) -> str:
    blocks = [f"## {markdown_text(sheet.heading)}\n"]
    for panel in (*sheet.panels, *sheet.published):
        if panel.title:
            blocks.append(f"**{markdown_text(panel.title)}**\n")
        blocks.append(as_markdown(panel))
    blocks.append(markdown_text(" ".join(sheet.notes)) + "\n")
    return "\n".join(blocks)


def _titled_tabulars(sheet: Sheet) -> Iterator[Typeset]:
    for panel in (*sheet.panels, *sheet.published):
        for part, tabular in enumerate(tabulars(panel, booktabs=True)):
            latex = tabular.latex + r"\par\medskip"
            if panel.title:
                title = f"{panel.title} (continued)" if part else panel.title
                latex = rf"\textit{{{latex_text(title)}}}\par\smallskip" + f"\n{latex}"
            yield Typeset(latex, tabular.lines + _AROUND_A_TABULAR)


def sheet_latex(sheet: Sheet) -> str:
    """`table*` floats that need booktabs alone. A float cannot break across pages, so a long sheet has several."""
    lines = []
    floats = runs_that_fit(_titled_tabulars(sheet), lambda block: block.lines, MOST_LINES + _AROUND_A_TABULAR)
    for part, blocks in enumerate(floats):
        lines += [r"\begin{table*}[tp]", rf"\centering{SMALL_TYPE}"]
        lines += [block.latex for block in blocks]
        if part:
            lines.append(r"\addtocounter{table}{-1}")
            lines.append(rf"\caption[]{{{latex_text(sheet.title)}, continued.}}")
        else:
            caption = latex_text(" ".join([f"{sheet.title}.", *sheet.notes]))
            lines.append(rf"\caption{{{caption}}}\label{{tab:{sheet.name}}}")
        lines.append(r"\end{table*}")
    latex = "\n".join(lines) + "\n"
    return stand_ins(latex) + latex


def document(sheets: Sequence[Sheet], charts: Sequence[Chart]) -> str:
    """Inputs each table under the paper's number or else a letter, and each figure."""
    body = []
    letters = iter(ascii_uppercase)
    for sheet in sheets:
        number = sheet.number or next(letters)
        body.append(rf"\renewcommand{{\thetable}}{{{number}}}\input{{{sheet.name}}}")
    body.append(r"\clearpage")
    for chart in charts:
        picture = rf"\includegraphics[width=3.4in,height=.8\textheight,keepaspectratio]{{{chart.name}.pdf}}"
        caption = rf"\textbf{{{latex_text(chart.title)}.}} {latex_text(chart.caption)}"
        body += [rf"\begin{{figure}}[p]\centering{picture}\par", rf"{caption}\end{{figure}}"]
    lines = [_PREAMBLE, r"\begin{document}", *body, r"\end{document}"]
    return "\n".join(lines) + "\n"
