"""A run's results as a record of Every Eval Ever, a shared schema and database for the results of evaluations.

A record is made to be published. It holds no address, path, engine argument or text of a fix.
"""

import re
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from colldate_bench.engines.backends import LOCAL_ENGINES
from colldate_bench.runs.folder import Run
from colldate_bench.runs.spec import RunSpec
from colldate_bench.scoring.results import ContrastResult, Results
from colldate_bench.scoring.statistics import DRAWS, Effect
from colldate_bench.scoring.swap_result import SwapResult
from colldate_builder.errors import InputError, option
from colldate_builder.support.files import digest, file_name

Record = dict[str, Any]

SCHEMA_VERSION = "0.3.0"
_COLLECTION = "colldate-swap"
_MODEL_ID = re.compile(r"\w[\w.-]*/\w([\w.-]*\w)?")
_POINTS = {"metric_unit": "points", "min_score": -100, "max_score": 100}
_BEST_AT_ZERO = "0 means that the dates do not move the model; either sign is a shift."


def _is_at_its_provider(spec: RunSpec) -> bool:
    return spec.observed.notes.get("own_server") is False


def _model_id(spec: RunSpec, given: str | None) -> str:
    setup = spec.setup
    if given:
        found = given
    elif _is_at_its_provider(spec):
        found = f"{setup.engine}/{setup.model}"
    else:
        # A server's name for a model may be a path, and an adapter makes another model of the one that is named.
        found = setup.model if setup.commit and not setup.adapter else ""
    if not _MODEL_ID.fullmatch(found):
        raise InputError(f"Give the model's public name, as in {option('model_name', 'Qwen/Qwen2.5-7B-Instruct')}.")
    return found


def _model_info(spec: RunSpec, results: Results, model_id: str) -> Record:
    setup = spec.setup
    developer, name = model_id.split("/")
    info: Record = {"name": name, "id": model_id, "developer": developer}
    details = {"deployment_type": "unknown", "model_availability": "unknown", "mode": results.mode}
    if _is_at_its_provider(spec):
        info["inference_platform"] = setup.engine
        details["deployment_type"] = "externally_managed"
    elif setup.engine in LOCAL_ENGINES:
        version = spec.observed.notes.get(setup.engine.replace(".", "_"), "unknown")
        info["inference_engine"] = {"name": setup.engine, "version": str(version)}
        details |= {"deployment_type": "self_deployed", "weights": str(setup.weights)}
        if "dtype" in spec.observed.notes:
            details["dtype"] = str(spec.observed.notes["dtype"])
    return info | {"additional_details": details}


def _generation(spec: RunSpec) -> Record:
    """What was sent, which is not always what was asked for."""
    decoding = spec.setup.decoding
    cap = decoding.cap(spec.observed.thinks_anyway)
    asked = {"temperature": decoding.temperature, "top_p": decoding.top_p, "top_k": decoding.top_k, "max_tokens": cap}
    sent = spec.observed.notes.get("sent", asked)
    sent = {"max_tokens": sent.get("max_completion_tokens"), **sent}
    arguments = {name: sent[name] for name in asked if sent.get(name) is not None}
    arguments["reasoning"] = decoding.thinking or spec.observed.thinks_anyway
    if spec.setup.engine == "function":  # A function gets the prompt alone, and decodes as it likes.
        arguments = {}
    return {"generation_args": arguments, "additional_details": {"seeds": ",".join(map(str, spec.setup.seeds))}}


def _metric(name: str, description: str, lower_is_better: bool, scale: Record) -> Record:
    return {
        "metric_id": f"colldate.{file_name(name).replace('-', '_')}",
        "metric_name": name,
        "evaluation_description": description,
        "lower_is_better": lower_is_better,
        "score_type": "continuous",
        **scale,
    }


def _score(value: float, interval: tuple[float, float], pages: int, **details: object) -> Record:
    uncertainty: Record = {"num_samples": pages}
    if pages > 1:
        bounds = {"lower": interval[0], "upper": interval[1]}
        uncertainty["confidence_interval"] = bounds | {"confidence_level": 0.95, "method": "percentile bootstrap"}
        uncertainty["num_bootstrap_samples"] = DRAWS
    written = {name: str(detail) for name, detail in details.items() if detail is not None}
    return {"score": value, "uncertainty": uncertainty, "details": written}


def _effect(effect: Effect, **details: object) -> Record:
    return _score(effect.estimate, effect.ci, effect.pages, p_cluster=effect.p_cluster, **details)


def _swap_figures(swap: SwapResult) -> Iterator[tuple[Record, Record]]:
    verdict = {"finding": swap.finding, "direction": swap.direction, "reason": swap.reason, "sample": swap.sample}
    share = {"metric_unit": "percent", "min_score": 0, "max_score": 100}
    robust = _metric("Robust score", "Pages that are right in every dated prompt.", False, share)
    yield robust, _score(swap.robust_score, swap.robust_ci, swap.pages, **verdict)
    shifts = {
        "Selection penalty": (swap.selection, "Right answers that the swap costs on the later question."),
        "Earlier shift": (swap.earlier_shift, "The same pull toward one revision, on the earlier question."),
        "Exact match penalty": (swap.exact_match, "The selection penalty, scored by exact match."),
    }
    for name, (shift, meaning) in shifts.items():
        if shift:
            yield _metric(name, f"{meaning} {_BEST_AT_ZERO}", True, _POINTS), _effect(shift, **verdict)


def _contrast_figure(contrast: ContrastResult) -> tuple[Record, Record]:
    # A difference of two differences can reach twice as far as either.
    scale: Record = {"metric_unit": "points", "min_score": -200, "max_score": 200}
    if contrast.metric == "margin":
        scale = {"metric_unit": "nats", "min_score": "-Infinity", "max_score": "Infinity"}
    meaning = f"A paired difference in {contrast.metric}, in which a loss is negative. {_BEST_AT_ZERO}"
    metric = _metric(f"{contrast.study}: {contrast.name}", meaning, False, scale)
    return metric, _effect(contrast, p_cluster_holm=contrast.p_cluster_holm)


def _evaluation_results(spec: RunSpec, results: Results) -> Iterator[Record]:
    figures = [(split, figure) for split, swap in results.swap_penalty.items() for figure in _swap_figures(swap)]
    figures += [(each.split, _contrast_figure(each)) for each in results.contrasts if each.study != "swap"]
    edition = {"edition": spec.dataset.edition, "hash": spec.dataset.hash}
    for split, (metric, score) in figures:
        name = f"{_COLLECTION}.{split}"
        yield {
            "evaluation_result_id": f"{name}/{metric['metric_id']}",
            "evaluation_name": name,
            "source_data": {"dataset_name": name, "source_type": "other", "additional_details": edition},
            "metric_config": metric | {"metric_parameters": {"protocol": spec.protocol}},
            "score_details": score,
            "generation_config": _generation(spec),
        }


def record_of(
    run: Run, results: Results, model_name: str | None, organization: str, relationship: str
) -> tuple[Path, Record]:
    """The record, and its path in the database. The same results always get the same path."""
    if run.spec.shard or run.missing:
        raise InputError("The run is incomplete, or one shard of a run. Finish it, or merge its shards, first.")
    model_id = _model_id(run.spec, model_name)
    content = {
        "source_metadata": {
            "source_name": "colldate",
            "source_type": "evaluation_run",
            "source_organization_name": organization,
            "evaluator_relationship": relationship,
        },
        "eval_library": {"name": "colldate", "version": run.spec.colldate},
        "model_info": _model_info(run.spec, results, model_id),
        "evaluation_results": list(_evaluation_results(run.spec, results)),
    }
    # The database wants a name in the form of a random UUID.
    name = uuid.UUID(digest(content)[:32], version=4)
    now = str(int(time.time()))
    head = {"schema_version": SCHEMA_VERSION, "evaluation_id": f"{_COLLECTION}/{model_id}/{name}"}
    return Path("data", _COLLECTION, model_id, f"{name}.json"), head | {"retrieved_timestamp": now} | content
