import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_that_the_commands_need(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    program = """
import sys
sys.path.insert(0, "installed")
import colldate_bench, colldate_builder.cli as build, colldate_leaderboard.cli as board
from colldate_builder import dataset
assert "installed" in dataset.load().folder.parts
assert "installed" in dataset.load_edition("1.0").folder.parts
assert colldate_bench.run(str.upper, limit=1).complete
sys.exit(build.main(["fictional", "--out", "set"]) or board.main(["build"]))
"""
    (tmp_path / "leaderboard/submissions").mkdir(parents=True)
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert (tmp_path / "site/index.html").exists()
