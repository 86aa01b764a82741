"""Invented git histories for the builder's tests."""

import json
import subprocess
from datetime import datetime

from colldate_builder import dataset
from colldate_builder.dataset.destination import FUNNEL
from histories import ACQUIRED

SHIPS = """
url = "https://example.org/{commit}/{path}"
credit = "The harbour office"

[records.ship]
files = ["ships/*.yml"]
format = "yaml"
id = "id"
title = "{name}"
context = ["ship: {name}"]
fields = { name = "name" }

[records.ship.facts.port]
question = "What is the home port of {title}?"
value = "port"
proof = "none"
"""


def git(clone, *arguments, **options):
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True, **options).stdout


def repository(clone, *commits):
    """Each commit is a day or a time, and the files that it writes. None deletes a file."""
    clone.mkdir(parents=True)
    git(clone, "init", "--initial-branch=main")
    stream = b""
    for when, files in commits:
        moment = datetime.fromisoformat(when if "T" in when else f"{when}T12:00:00+00:00")
        stream += b"commit refs/heads/main\nauthor A <a@example.org> 1 +0000\n"
        stream += f"committer C <c@example.org> {moment.timestamp():.0f} {moment:%z}\ndata 0\n".encode()
        for path, content in files.items():
            if content is None:
                stream += f"D {path}\n".encode()
                continue
            data = content.encode() if isinstance(content, str) else content
            stream += f"M 100644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n"
    git(clone, "fast-import", input=stream)
    return clone


def ship(port, name="Petrel", id="1"):
    return f"id: {id}\nname: {name}\nport: {port}\n"


class Drawn:
    """What `colldate-build git` made of a history."""

    def __init__(self, build, folder, recipe, commits, flags):
        self.clone = repository(folder / "clone", *commits)
        self.out = folder / "out"
        if "\n" in recipe:
            (folder / "recipe.toml").write_text(recipe, encoding="utf-8")
            recipe = folder / "recipe.toml"
        self.result = build("git", self.clone, "--recipe", recipe, "--out", self.out, "--acquired", ACQUIRED, *flags)

    @property
    def items(self):
        return next(iter(dataset.load(self.out).splits.values())) if self.out.exists() else []

    @property
    def answers(self):
        return [(item.earlier_answer, item.later_answer) for item in self.items]

    @property
    def funnel(self):
        return json.loads((self.out / FUNNEL).read_text())

    def dropped_by(self, name):
        """By the printed funnel, which a build without items gives too."""
        return f" {name} " in self.result.out
