"""Keeps released import paths working, from each package's `_moved.py` table.

A row maps a module to its new path, or `module:name` to the name's new place. A leading dot stands for the package.
"""

import importlib
import importlib.util
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_MOVED: dict[str, str] = {}
_FORWARDING_MODULES: set[str] = set()
_REPLACED: dict[tuple[str, str], list[Any]] = defaultdict(list)


def _new_place(module: ModuleType, name: str) -> tuple[ModuleType, str] | None:
    """The module and the name that now stand for a name which `module` lacks."""
    if moved_name := _MOVED.get(f"{module.__name__}:{name}"):
        path, _, new_name = moved_name.partition(":")
        return importlib.import_module(path), new_name
    if name.startswith("__") or module.__name__ not in _MOVED or _is_submodule(module, name):
        return None
    return importlib.import_module(_MOVED[module.__name__]), name


def _is_submodule(module: ModuleType, name: str) -> bool:
    folders = vars(module).get("__path__")
    return bool(folders) and PathFinder.find_spec(f"{module.__name__}.{name}", folders) is not None


def _public_names(module: ModuleType) -> list[str]:
    names = {*vars(module), *vars(module).get("__all__", ())}
    prefix = f"{module.__name__}:"
    names.update(row.removeprefix(prefix) for row in _MOVED if row.startswith(prefix))
    if module.__name__ in _MOVED:
        names.update(_public_names(importlib.import_module(_MOVED[module.__name__])))
    return sorted(name for name in names if not name.startswith("_"))


class _ForwardingModule(ModuleType):
    """Reads and sets the names that it lacks in their new places, so that classes stay the same and patches apply."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return _public_names(self)
        if f"{self.__name__}.{name}" in _MOVED:
            return importlib.import_module(f"{self.__name__}.{name}")
        place = _new_place(self, name)
        if place is None or not hasattr(*place):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return getattr(*place)

    def __setattr__(self, name: str, value: Any) -> None:
        is_own = name in vars(self) or isinstance(value, ModuleType)
        place = None if is_own else _new_place(self, name)
        if place is None or not hasattr(*place):
            super().__setattr__(name, value)
            return
        _REPLACED[self.__name__, name].append(getattr(*place))
        setattr(*place, value)

    def __delattr__(self, name: str) -> None:
        """Test tools undo a patch by deleting it, since they found no such name in the module's own dictionary."""
        replaced = _REPLACED.get((self.__name__, name))
        place = _new_place(self, name) if replaced else None
        if replaced and place:
            setattr(*place, replaced.pop())
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *_public_names(self)})


class _SourceLoader(SourceFileLoader):
    """For a module that is still there, and has lost some names."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _ForwardingModule(spec.name)


class _Finder:
    """Also the loader of a module that has no file any more."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _FORWARDING_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return importlib.util.spec_from_loader(name, self)  # type: ignore[arg-type]
        spec.loader = _SourceLoader(name, spec.origin)
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _ForwardingModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """There is no code to run."""


_FINDER = _Finder()


def keep_working(package: str, moved: Mapping[str, str]) -> None:
    def absolute(path: str) -> str:
        return package + path if path.startswith(".") else path

    for old, new in moved.items():
        _MOVED[absolute(old)] = absolute(new)
        _FORWARDING_MODULES.add(absolute(old).partition(":")[0])
    sys.modules[package].__class__ = _ForwardingModule
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
