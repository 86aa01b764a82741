import io
import subprocess
import sys
from itertools import combinations

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from msgspec.structs import replace
from PIL import Image

import colldate_bench
from colldate_bench.report.figures import canvas, penalties
from colldate_bench.report.figures.forest import EXACT_MATCH, SELECTION
from colldate_bench.report.figures.studies import grid_chart


def chart_of(groups):
    return penalties.penalty_chart(groups, "A title")


@pytest.fixture(scope="module")
def swap(wordy_run):
    return colldate_bench.read_results(wordy_run).swap_penalty["disjoint_cohort"]


def test_matplotlib_loads_only_to_draw():
    program = (
        "import sys, colldate_bench; "
        "colldate_bench.run(str.upper, split='fictional_record', limit=1); "
        "print('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_marks_stand_at_their_estimates_and_bars_span_their_intervals(swap):
    exact = replace(swap.exact_match, estimate=5.0, ci=(1.0, 9.0))
    swap = replace(swap, exact_match=exact, selection=replace(swap.selection, estimate=30.0, ci=(20.0, 45.0)))
    figure = Figure()
    chart_of({"model": {"split": swap}}).draw(figure)
    lines = figure.axes[0].lines
    marks = {line.get_label(): list(line.get_xdata()) for line in lines}
    assert marks["Selection"] == [30]
    assert marks["Exact match"] == [5]
    assert [20, 45] in [list(line.get_xdata()[:2]) for line in lines]


def test_a_part_of_few_pages_has_no_interval(swap):
    by_cue = {"date": replace(swap.selection, pages=9), "none": replace(swap.selection, pages=10)}
    described = penalties.penalty_by_cue({"split": replace(swap, by_cue=by_cue)}).describe()
    assert "A later date (9), selection: +100.0. " in described
    assert "No cue (10), selection: +100.0, from +100.0 to +100.0." in described


def test_a_year_of_few_pages_is_left_out(swap):
    by_year = {year: replace(swap.selection, pages=pages) for year, pages in (("2022", 9), ("2024", 12), ("2023", 10))}
    (group,) = penalties.penalty_by_year({"split": replace(swap, by_year=by_year)}).groups
    assert [row.label for row in group.rows] == ["2023 (10)", "2024 (12)"]


def test_a_chart_too_tall_for_a_page_comes_in_parts_on_one_scale(swap):
    models = {
        f"model {number}": replace(swap, selection=replace(swap.selection, ci=(-number, 0))) for number in range(5)
    }
    first, second = chart_of({f"split {number}": models for number in range(8)}).in_parts()
    assert (first.name, second.name) == ("figure-penalty", "figure-penalty-part-2")
    assert len(first.groups) + len(second.groups) == 8
    upper, lower = Figure(), Figure()
    first.draw(upper)
    second.draw(lower)
    assert upper.get_figheight() < 8.5
    assert upper.axes[0].get_xlim() == lower.axes[0].get_xlim()


def test_a_dataset_without_cues_has_no_chart_of_them(swap):
    assert penalties.penalty_by_cue({"split": replace(swap, by_cue={})}) is None


def test_the_grid_has_the_older_revision_down_and_the_newer_across(hostile_run):
    (panel,) = grid_chart(colldate_bench.read_results(hostile_run)).panels
    assert panel.squares[0].cells == ((100, 0, 0), (100, 100, 100), (100, 100, 100))


def test_labels_neither_overprint_nor_leave_the_figure(swap):
    models = {f"an-organisation/A-Long-Model-Name-{size}B-Instruct, thinking": swap for size in range(12)}
    figure = Figure()
    with matplotlib.rc_context({"font.size": 7}):
        chart_of({"split": models}).draw(figure)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.texts]
    assert len(boxes) > 36
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)


def test_the_two_scorings_differ_in_shape_and_in_grey():
    dark, light = (
        Image.new("RGB", (1, 1), series.colour).convert("L").getpixel((0, 0)) for series in (SELECTION, EXACT_MATCH)
    )
    assert light - dark > 50
    assert SELECTION.marker != EXACT_MATCH.marker


def test_files_are_a_column_wide_and_the_same_every_time(swap):
    chart = chart_of({"model": {"split": swap}})
    files = canvas.figure_files(chart)
    assert Image.open(io.BytesIO(files["figure-penalty.png"])).width == 1020
    assert b"/Type3" not in files["figure-penalty.pdf"]
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        assert canvas.figure_files(chart) == files


@pytest.mark.parametrize("name", ["<script>a&b", "$x^$ 50%", "通义千问", "#1758b8", "\x1b[2J"])
def test_a_name_stays_text(page, swap, name):
    page.set_content(canvas.inline_svg(chart_of({"split": {name: swap}})))
    assert name.lstrip("\x1b") + "†" in page.locator("text").all_text_contents()


def test_letters_that_the_font_lacks_are_reported(swap, caplog):
    canvas.figure_files(chart_of({"model": {"通义千问": swap}}))
    assert "letters that their font lacks" in caplog.text


@pytest.mark.parametrize(("scheme", "ink"), [("light", "rgb(27, 31, 39)"), ("dark", "rgb(231, 234, 240)")])
def test_a_chart_follows_the_colours_of_its_page(page, wordy_run, scheme, ink):
    page.emulate_media(color_scheme=scheme)
    page.goto((wordy_run / "report.html").as_uri())
    label = page.locator(".chart text", has_text="Selection").first
    assert label.evaluate("text => getComputedStyle(text).fill") == ink
