import pickle
import subprocess
import sys
from unittest import mock

import pytest

from colldate_bench import experiment
from colldate_bench.report import table
from colldate_bench.studies.records import Study


def test_an_old_path_gives_the_same_class():
    from colldate_bench.study import Study as OldStudy

    assert OldStudy is Study


def test_an_old_pickle_finds_its_class():
    assert pickle.loads(b"ccolldate_bench.study\nStudy\n.") is Study


def test_a_mock_through_an_old_path_reaches_the_code_and_is_undone():
    original = experiment.run_experiment
    with mock.patch("colldate_bench.experiment.carry_out") as patched:
        assert experiment.run_experiment is patched
    assert experiment.run_experiment is original


def test_so_does_a_monkeypatch():
    import colldate_bench.tables

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(colldate_bench.tables, "Table", 1)
        patch.setattr(colldate_bench.tables, "Table", 2)
        assert colldate_bench.tables.Table == 2
    assert colldate_bench.tables.Table is table.Table


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ImportError):
        from colldate_bench.study import Nothing  # noqa: F401


@pytest.mark.parametrize(
    "program",
    [
        "from colldate_bench.tables import *; Table, swap_table",
        "from colldate_bench import *; run",
        "from colldate_builder import store; store.write_dataset",
        "import colldate_bench.run_folder; colldate_bench.run_folder.RunSpec",
        "import colldate_bench; colldate_bench.run; colldate_bench.results.Results",
    ],
)
def test_each_way_of_importing_works_in_a_new_process(program):
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr == ""
