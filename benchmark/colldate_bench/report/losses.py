"""Contrasts with the sign of the penalty, so that positive is worse all through a report."""

from typing import NamedTuple

from colldate_bench.report.wording import loss_words, metric_words
from colldate_bench.scoring.results import ContrastResult
from colldate_bench.scoring.statistics import Effect, tidy

# More of these is not better, so their fall is no loss.
_UNSIGNED_METRICS = ("earlier_em", "earlier_only", "earlier_selected")


class Loss(NamedTuple):
    """`effect` is in the contrast's own metric, which is exact match unless `label` names another."""

    label: str
    effect: Effect
    selection: Effect | None


def negated(effect: Effect) -> Effect:
    low, high = effect.ci
    ci = (tidy(-high), tidy(-low))
    return Effect(tidy(-effect.estimate), ci, effect.p, effect.p_cluster, effect.pages, effect.resampled)


def loss_of(contrast: ContrastResult) -> Loss:
    if contrast.metric in _UNSIGNED_METRICS:
        label = f"{contrast.name} (rise in: {metric_words(contrast.metric)})"
        return Loss(label, contrast, contrast.selection)
    label = loss_words(contrast.study, contrast.name)
    if contrast.metric == "margin":
        label += " (nats)"
    elif contrast.metric != "em":
        label += f" (fall in: {metric_words(contrast.metric)})"
    selection = negated(contrast.selection) if contrast.selection else None
    return Loss(label, negated(contrast), selection)
