"""Compares the figures that an entry's results.json claims with those that its replies give.

The file is compared as data, so an entry answers only for its own keys: a figure that a later
release adds is asked of no earlier entry.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

Keys = Mapping[str, "Keys"]
"""Which keys an object must have, each with those that its value must have. A list stands for its elements."""

# Every key that the replies give, where keys are data: splits, predicates, seeds and outcomes.
_EACH = "*"
# Later releases may word these differently. The site never shows the stored ones.
_PROSE = ("verdict", "warnings")


def _plain(names: str) -> dict[str, Keys]:
    return {name: {} for name in names.split()}


_EFFECT = _plain("estimate ci p p_cluster pages resampled")
_PREDICATE = _plain("pages em_newer_matches em_older_matches")
_CONTROLS: Keys = {"definition only": {}, "newer only": {}, "definition only, earlier question": {}}
_COUNTS: Keys = {_EACH: {}}
_SWAP_PENALTY: Keys = {
    **_EFFECT,
    **_plain("informative redirected em_newer_matches em_older_matches right_in_both_orders robust_em"),
    "earlier_em_shift": _EFFECT,
    "earlier_only_shift": _EFFECT,
    "order_effect": _EFFECT,
    "controls": _CONTROLS,
    "by_seed": {_EACH: _EFFECT},
    "by_predicate": {_EACH: _PREDICATE},
}
_CONTRAST: Keys = {
    **_EFFECT,
    **_plain("study split name metric p_holm p_cluster_holm"),
    "shifts": {"earlier_em": _EFFECT, "earlier_only": _EFFECT},
}
_LEVEL: Keys = {
    **_plain("study split condition pages"),
    "metrics": _plain("em later_em earlier_em later_mention later_only earlier_only"),
    "outcomes": _COUNTS,
}
_FORMAT_1: Keys = {
    **_plain("format complete model mode repeats"),
    "dataset": _plain("edition hash"),
    "outcomes": _COUNTS,
    "swap_penalty": {_EACH: _SWAP_PENALTY},
    "contrasts": _CONTRAST,
    "levels": _LEVEL,
}

_SWAP_PENALTY_2: Keys = {
    **_SWAP_PENALTY,
    **_plain("finding reason robust_score selected_newer_matches selected_older_matches selected_in_both_orders"),
    "selection": _EFFECT,
    "earlier_selected_shift": _EFFECT,
    "selection_order_effect": _EFFECT,
    "selection_controls": _CONTROLS,
    "selection_by_seed": {_EACH: _EFFECT},
    "by_cue": {_EACH: _EFFECT},
    "by_year": {_EACH: _EFFECT},
    "by_predicate": {_EACH: _PREDICATE | _plain("selected_newer_matches selected_older_matches")},
}
_FORMAT_2: Keys = {
    **_FORMAT_1,
    "swap_penalty": {_EACH: _SWAP_PENALTY_2},
    "contrasts": {**_CONTRAST, "selection": _EFFECT},
    "levels": {**_LEVEL, "metrics": {**_LEVEL["metrics"], "selected": {}}},
}

_PENALTY: Keys = {
    **_EFFECT,
    **_plain("newer_matches older_matches p_cluster_holm right_in_both_orders right_in_all_four"),
    "to_earlier": _EFFECT,
    "order_effect": _EFFECT,
    "controls": _CONTROLS,
    "by_seed": {_EACH: _EFFECT},
}
_SWAP_RESULT: Keys = {
    **_plain("finding direction reason pages robust_score robust_ci"),
    **{name: _SWAP_PENALTY_2[name] for name in ("by_cue", "by_year", "by_predicate")},
    "selection": _PENALTY,
    "earlier_shift": {**_EFFECT, **_plain("newer_matches older_matches p_cluster_holm")},
    "exact_match": {**_PENALTY, **_plain("informative redirected"), "to_earlier_mention": _EFFECT},
    "without": {"predicate": {}, "selection": _EFFECT},
}
_FORMAT_3: Keys = {**_FORMAT_2, "protocol": {}, "swap_penalty": {_EACH: _SWAP_RESULT}}

# By the entry's format. A row is never changed: it is what tells a removed figure from a later one.
REQUIRED_KEYS: dict[int, Keys] = {1: _FORMAT_1, 2: _FORMAT_2, 3: _FORMAT_3}


def _same_value(claimed: Any, found: Any) -> bool:
    if isinstance(claimed, bool) != isinstance(found, bool):
        return False
    if isinstance(claimed, float) and isinstance(found, float):
        # The last digits differ between processors.
        return math.isclose(claimed, found, rel_tol=1e-6, abs_tol=2e-6)
    return bool(claimed == found)


def _object_disagreements(claimed: dict[str, Any], found: dict[str, Any], required: Keys, place: str) -> Iterator[str]:
    for key, value in found.items():
        if key in _PROSE:
            continue
        inner_place = f"{place}.{key}".lstrip(".")
        inner_required = required.get(key, required.get(_EACH))
        if key in claimed:
            yield from disagreements(claimed[key], value, inner_required or {}, inner_place)
        elif inner_required is not None:
            yield f"{inner_place} is missing"
    for key in claimed:
        if key not in found:
            yield f"{place or 'the top level'} has {key!r:.60}, which the replies do not give"


def disagreements(claimed: Any, found: Any, required: Keys, place: str = "") -> Iterator[str]:
    """Each figure that is wrong, invented or removed, in words. Both values are decoded JSON."""
    if type(claimed) is int and isinstance(found, float) and abs(claimed) < 2**53:
        claimed = float(claimed)  # Many JSON tools write 100.0 as 100.
    if isinstance(claimed, dict) and isinstance(found, dict):
        yield from _object_disagreements(claimed, found, required, place)
    elif isinstance(claimed, list) and isinstance(found, list):
        if len(claimed) != len(found):
            yield f"{place} has {len(claimed):,} elements, but the replies give {len(found):,}"
            return
        for at, value in enumerate(found):
            yield from disagreements(claimed[at], value, required, f"{place}[{at}]")
    elif not _same_value(claimed, found):
        yield f"{place} is {claimed!r:.60}, but the replies give {found!r:.60}"
