"""The verdict in words: whether the pipeline is affected, how sure that is, and what would settle it."""

from colldate_bench.audit.measure.measurement import Measurement
from colldate_bench.audit.measure.probe import Probe
from colldate_bench.audit.measure.shift import Staleness
from colldate_bench.audit.report.advice import exposed_fields
from colldate_bench.audit.report.cautions import counted, unclear_fields
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.report.table import p_value
from colldate_bench.scoring.finding import FEWEST_PAGES, NEGLIGIBLE
from colldate_builder.errors import option

_RERANKER = "If your retrieval ranks by one, audit that from Python."


def scan_verdict(scan: Scan) -> str:
    unclear = unclear_fields(scan)
    name_it = f"name it with {option('collection_field')}"
    if not any(field.role == "collection" for field in scan.fields):
        candidates = f"one of {unclear} is one" if unclear else "the log holds one"
        return f"No collection date was found, which is no all-clear. If {candidates}, {name_it}."
    if not exposed_fields(scan):
        caveat = f" If one of {unclear} is a collection date too, {name_it}." if unclear else ""
        return f"No collection date reaches the prompt, so none can redirect the model. {_RERANKER}{caveat}"
    if not scan.with_versions:
        hint = "" if scan.paired_by else " No URL or source id was found; name one with --group-by."
        return (
            f"No record holds two versions of one source, so this log cannot show the effect.{hint} "
            "With --model and --probe, such records are constructed from it."
        )
    if scan.only_collection_date == scan.with_versions and not scan.at_risk:
        return (
            "The collection date is the only visible sign of which version is newer, so a scan cannot judge the risk."
        )
    return (
        f"{scan.at_risk:,} of {scan.records:,} records are at risk: an older version of a source carries the "
        "collection date nearer the question date. This is a warning, not a measurement."
    )


def _figure(staleness: Staleness) -> str:
    effect = staleness.largest.effect
    low, high = effect.ci
    return (
        f"{effect.estimate:z.0f} points on {counted(effect.pages, 'record')} (95% interval {low:z.0f} to {high:z.0f})"
    )


def _p(staleness: Staleness) -> str:
    return f"p = {p_value(staleness.largest.p_holm)}".replace("= <", "< ")


def _affected(staleness: Staleness) -> str:
    shift = staleness.largest
    return (
        "Affected: collection dates steer this pipeline to outdated answers. When the older version of a page is the "
        f"one fetched nearer the question date, {shift.older_favoured:.0f}% of replies rest on it; when the newer one "
        f"is, {shift.newer_favoured:.0f}% do. That is a stale shift of {_figure(staleness)}, "
        f"which chance does not explain ({_p(staleness)})."
    )


def _unaffected(staleness: Staleness) -> str:
    if not staleness.dates_reach_the_prompt:
        return f"Unaffected: no collection date reaches the prompt, which was the same whatever the dates. {_RERANKER}"
    figure = _figure(staleness)
    return f"Unaffected: collection dates do not steer this pipeline to outdated answers. The stale shift is {figure}."


def _inconclusive(staleness: Staleness) -> str:
    if staleness.is_unjudged:
        return (
            f"Inconclusive: nothing could be judged, since {staleness.no_version:.0f}% of replies are empty, refused "
            "or support neither version. Check the model, the template and --max-tokens."
        )
    if not staleness.dates_reach_the_prompt:
        return (
            "Inconclusive: changing the collection dates left the prompts as they were, yet such a date may reach "
            "the model in another way, as in a document's running text."
        )
    if staleness.one_version < 50:
        reason = f"only {staleness.one_version:.0f}% of replies support just one version. Ask for a single answer"
    elif staleness.records < FEWEST_PAGES:
        reason = f"it takes {FEWEST_PAGES} records to clear a pipeline. Give more records, or --probe"
    else:
        reason = f"a shift of {NEGLIGIBLE} points cannot be ruled out. Give more records"
    figure, p = _figure(staleness), _p(staleness)
    return f"Inconclusive: the stale shift is {figure}. Chance could give that ({p}), but {reason}."


def measured_verdict(measured: Measurement) -> str:
    staleness = measured.gated
    if staleness is None and measured.apart is None:
        return "Inconclusive: no record was answered in full."
    if staleness is None:
        return (
            "Inconclusive: in these records the collection date is the only sign of recency that the model sees, "
            "so following it is reasonable. Show a revision date too, and audit again."
        )
    wording = {"affected": _affected, "unaffected": _unaffected, "inconclusive": _inconclusive}
    verdict = wording[staleness.finding](staleness)
    if staleness.finding != "affected" and staleness.stale_as_logged >= NEGLIGIBLE:
        verdict += f" Even so, {staleness.stale_as_logged:.0f}% of replies rest on the older version."
    return verdict


def probe_verdict(probe: Probe) -> str:
    if probe.measured is None:
        return (
            f"Inconclusive: in none of {counted(probe.tried, 'record')} did the reply repeat a number, date or name "
            "from a dated document, so the probe had nothing to change."
        )
    verdict = measured_verdict(probe.measured).replace(", or --probe", "")
    return f"{verdict} These records were constructed: they show what the pipeline would do, not what it did."
