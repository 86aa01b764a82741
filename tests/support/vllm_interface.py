"""Holds every vLLM name and argument in our code against a source distribution of vLLM, which it never runs.

python tests/support/vllm_interface.py REQUIREMENT FILE...    as in: vllm==0.36.0 vllm_engine.py vllm_start.py
"""

import ast
import os
import re
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

import unearth

# What a member gives, where our code goes on to use it. A list or a dict of a class counts as that class.
GIVES = {
    "LLM.llm_engine": "vllm.LLMEngine",
    "LLM.generate": "vllm.RequestOutput",
    "LLMEngine.step": "vllm.RequestOutput",
    "LLMEngine.vllm_config": "vllm.config.VllmConfig",
    "RequestOutput.outputs": "vllm.CompletionOutput",
    "RequestOutput.prompt_logprobs": "vllm.logprobs.Logprob",
    "CompletionOutput.logprobs": "vllm.logprobs.Logprob",
}
INTERNAL = re.compile(r"_(?!_).*|.*config|engine_core|model_executor")


def read_release(requirement):
    """The file name of the newest source distribution that meets a requirement, and its modules' text by name."""
    index = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple/")
    finder = unearth.PackageFinder(index_urls=[index], no_binary=["vllm"], ignore_compatibility=True)
    package = finder.find_best_match(requirement).best
    if package is None:
        return None, {}
    modules = {}
    with tempfile.TemporaryFile() as download:
        with finder.session.get_stream(package.link.normalized) as response:
            download.writelines(response.iter_bytes())
        download.seek(0)
        with tarfile.open(fileobj=download) as archive:
            for member in archive:
                if found := re.fullmatch(r"[^/]+/(vllm(?:/.+?)??)(?:/__init__)?\.py", member.name):
                    modules[found[1].replace("/", ".")] = archive.extractfile(member).read().decode()
    return package.link.filename, modules


class Definition(NamedTuple):
    module: str
    node: ast.ClassDef


class Release:
    def __init__(self, modules):
        self.modules = modules
        self._trees = {}

    def _statements(self, module):
        """Those at the top of a module, and under its `if TYPE_CHECKING`."""
        if module not in self._trees:
            self._trees[module] = ast.parse(self.modules.get(module, ""))
        for statement in self._trees[module].body:
            yield from statement.body if isinstance(statement, ast.If) else [statement]

    def _imported_from(self, module, statement):
        if not statement.level:
            return statement.module
        is_package = any(name.startswith(f"{module}.") for name in self.modules)
        package = module.rsplit(".", statement.level - is_package)[0]
        return f"{package}.{statement.module}"

    def find(self, path):
        """The class or the value of a dotted name, through imports and aliases. None if there is none."""
        module, _, name = path.rpartition(".")
        for statement in self._statements(module):
            match statement:
                case ast.ClassDef() if statement.name == name:
                    return Definition(module, statement)
                case ast.Assign(targets=[ast.Name(id=target), *_], value=value) if target == name:
                    return self.find(f"{module}.{value.id}") if isinstance(value, ast.Name) else value
                case ast.ImportFrom():
                    for alias in statement.names:
                        if (alias.asname or alias.name) == name:
                            return self.find(f"{self._imported_from(module, statement)}.{alias.name}") or alias
        return None

    def members(self, definition):
        """Its methods, fields and attributes by name, with those of its bases."""
        found = {}
        for base in definition.node.bases:
            inherited = self.find(f"{definition.module}.{ast.unparse(base)}")
            if isinstance(inherited, Definition):
                found |= self.members(inherited)
        for node in ast.walk(definition.node):
            match node:
                case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                    found[node.attr] = node
        for node in definition.node.body:
            match node:
                case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                    found[name] = node
        return found

    def parameters(self, definition, method="__init__"):
        """Those that may be given by position, and all that may be given by name."""
        members = self.members(definition)
        if method not in members:  # A dataclass or its like.
            fields = [name for name, node in members.items() if isinstance(node, ast.AnnAssign)]
            return fields, fields
        signature = members[method].args
        by_position = [argument.arg for argument in signature.args[1:]]
        by_name = by_position + [argument.arg for argument in signature.kwonlyargs]
        if (definition.node.name, method) == ("LLM", "__init__"):  # It passes the rest on.
            by_name += self.parameters(self.find("vllm.EngineArgs"))[1]
        return by_position, by_name


def _keys_in(function):
    """The keys of the dicts that a function builds."""
    for node in ast.walk(function):
        if isinstance(node, ast.Dict):
            yield from (key.value for key in node.keys)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield node.slice.value


class Check:
    """Follows vLLM's objects through our code by their variables' names. `used` and `faults` are its results."""

    def __init__(self, release, *sources):
        self._release = release
        self._nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
        self._classes = {}
        self.used, self.faults = set(), set()
        known = None
        while known != self._classes:
            known = dict(self._classes)
            for node in self._nodes:
                self._bind(node)
        for node in self._nodes:
            if isinstance(node, ast.Attribute | ast.Call):
                self._class_of(node)

    def _note(self, name, fault):
        self.used.add(name)
        if fault:
            self.faults.add(f"{name} {fault}")

    def _named(self, path):
        found = self._release.find(path)
        self._note(path, None if found else "does not exist")
        return found if isinstance(found, Definition) else None

    def _bind(self, node):
        match node:
            case ast.ImportFrom(module=module) if module.split(".")[0] == "vllm":
                bound = {alias.asname or alias.name: self._named(f"{module}.{alias.name}") for alias in node.names}
            case ast.arg(arg=name, annotation=annotation) | ast.AnnAssign(ast.Name(name), annotation) if annotation:
                bound = {name: self._classes.get(ast.unparse(annotation).strip("'"))}
            case ast.Assign([target], value) | ast.For(target, value) | ast.comprehension(target, value):
                bound = {ast.unparse(target): self._class_of(value)}
            case _:
                bound = {}
        self._classes |= {name: found for name, found in bound.items() if found}

    def _member(self, owner, name):
        path = f"{owner.node.name}.{name}"
        if name not in self._release.members(owner):
            self._note(path, "does not exist")
            return None
        self._note(path, "is internal" if INTERNAL.fullmatch(name) else None)
        return self._named(GIVES[path]) if path in GIVES else None

    def _unpacked_keys(self, value):
        """`**name` and `**name(...)` stand for the dicts in our function whose name ends so."""
        name = ast.unparse(value.func if isinstance(value, ast.Call) else value)
        functions = [node for node in self._nodes if isinstance(node, ast.FunctionDef) and node.name.endswith(name)]
        self._note(f"**{name}", None if functions else "cannot be followed")
        return [key for function in functions for key in _keys_in(function)]

    def _check_call(self, call, owner, method):
        by_position, by_name = self._release.parameters(owner, method)
        called = owner.node.name if method == "__init__" else f"{owner.node.name}.{method}"
        for place in range(len(call.args)):
            name = by_position[place] if place < len(by_position) else None
            self._note(f"{called}({place}: {name})", None if name else "is not accepted")
        for keyword in call.keywords:
            for name in [keyword.arg] if keyword.arg else self._unpacked_keys(keyword.value):
                self._note(f"{called}({name}=)", None if name in by_name else "is not accepted")

    def _class_of(self, node):
        match node:
            case ast.Attribute(value=ast.Name(id="vllm")):
                return self._named(f"vllm.{node.attr}")
            case ast.Attribute() if owner := self._class_of(node.value):
                return self._member(owner, node.attr)
            case ast.Subscript():
                return self._class_of(node.value)
            case ast.Call(func=ast.Attribute(value, method)) if owner := self._class_of(value):
                if method in self._release.members(owner):
                    self._check_call(node, owner, method)
                return self._member(owner, method)
            case ast.Call() if made := self._class_of(node.func):
                self._check_call(node, made, "__init__")
                return made
        return self._classes.get(ast.unparse(node))


if __name__ == "__main__":
    release_name, release_modules = read_release(sys.argv[1])
    check = Check(Release(release_modules), *(Path(file).read_text() for file in sys.argv[2:]))
    print(f"{release_name}: {len(check.used)} names and arguments, {len(check.faults)} faults")
    sys.exit("\n".join(sorted(check.faults)) or 0)
