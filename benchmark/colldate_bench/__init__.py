"""Measures how far collection dates redirect a model's answers.

    >>> import colldate_bench
    >>> results = colldate_bench.run(lambda prompt: "I cannot say.", split="fictional_record", limit=8)
    >>> results.swap_penalty["fictional_record"].finding
    'inconclusive'

The names of `colldate_bench.api` load on first use, so that the commands start quickly.
"""

# ruff: noqa: F405

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "Condition",
    "Contrast",
    "Engine",
    "EngineSettings",
    "Findings",
    "Item",
    "LogOptions",
    "Reply",
    "Request",
    "Results",
    "Sampling",
    "Score",
    "Study",
    "Wording",
    "audit_log",
    "compare_folders",
    "load_items",
    "read_results",
    "read_rows",
    "run",
    "score",
]

if TYPE_CHECKING:
    from colldate_bench.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("colldate_bench.api"), name)

    def __dir__() -> list[str]:
        return __all__
