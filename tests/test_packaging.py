import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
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


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (name.name.partition(".")[0] for name in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_the_source_imports_is_declared():
    def name_of(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [extra for name, extra in project["optional-dependencies"].items() if name != "dev"]
    declared = {name_of(requirement) for group in (project["dependencies"], *extras) for requirement in group}
    modules = {module for path in ROOT.glob("*/colldate_*/**/*.py") for module in imported_by(path)}
    installed = packages_distributions()
    libraries = (modules - sys.stdlib_module_names) & installed.keys()
    undeclared = {name for name in libraries if declared.isdisjoint(map(name_of, installed[name]))}
    assert {name for name in undeclared if not name.startswith("colldate")} == set()
