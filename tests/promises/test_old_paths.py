import pickle
import subprocess
import sys
from unittest import mock

import pytest

from colldate_bench.studies.records import Study


def test_an_old_path_gives_the_same_class():
    from colldate_bench.study import Study as OldStudy

    assert OldStudy is Study


def test_an_old_pickle_finds_its_class():
    assert pickle.loads(b"ccolldate_bench.study\nStudy\n.") is Study


def test_a_patch_through_an_old_path_reaches_the_code():
    with mock.patch("colldate_bench.experiment.carry_out") as patched:
        assert sys.modules["colldate_bench.experiment"].run_experiment is patched
    assert sys.modules["colldate_bench.experiment"].run_experiment is not patched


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
