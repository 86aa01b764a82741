import csv
import io
import tracemalloc
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colldate_builder.errors import InputError
from colldate_builder.support.tables import NoHeader, TableRow, csv_rows, workbook_rows


def is_header(cells, place):
    return "name" in cells and "day" in cells


def from_text(text):
    return list(csv_rows(io.StringIO(text, newline=""), "a.csv", is_header))


def saved(workbook):
    file = io.BytesIO()
    workbook.save(file)
    return file


CELL = st.text("ab ,;|\t\"'\né", min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["A title"], [], ["name", "day"], *rows])
    assert [tuple(row.cells.values()) for row in from_text(text.getvalue())] == rows


def test_a_row_has_the_line_on_which_it_starts():
    rows = from_text('name,day,"long\nnote"\n"a\nb",1\n\n,,\nname,day,"long\nnote"\nc,2,,3\n')
    assert [(row.line, row.cells["name"], bool(row.problem)) for row in rows] == [(3, "a\nb", False), (9, "c", True)]


@pytest.mark.parametrize("below", ["c,3\n", 'c,"3"\n', '"c,3\n'])
def test_an_open_quote_swallows_nothing(below):
    with pytest.raises(InputError, match=r"a.csv, line 3: .*left open"):
        from_text(f'name,day\na,1\n"b,2\n{below}')


def test_a_table_without_its_header_is_the_callers_to_explain():
    with pytest.raises(NoHeader):
        from_text("a,b\n1,2\n")
    with pytest.raises(NoHeader):
        list(workbook_rows(saved(openpyxl.Workbook()), "a.xlsx", is_header))


def test_one_far_cell_costs_no_memory():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Data")
    sheet.append(["name", "day"])
    sheet.append([7.0, datetime(2025, 7, 16)])
    sheet["XFD2000"] = "a stray note"
    file = saved(workbook)

    tracemalloc.start()
    rows = list(workbook_rows(file, "a.xlsx", is_header))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert rows == [TableRow(2, {"name": "7", "day": "2025-07-16"}, sheet="Data")]
    assert peak < 10 << 20
