"""The verdict in words: whether the pipeline is affected, how sure that is, and what would settle it."""

from colldate_bench.audit.measure.cases import Obstacle
from colldate_bench.audit.measure.measuring import Measurement
from colldate_bench.audit.measure.probe import Probe
from colldate_bench.audit.measure.shift import Staleness
from colldate_bench.audit.report.cautions import unclear_fields
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.report.table import p_value
from colldate_bench.scoring.finding import FEWEST_PAGES, NEGLIGIBLE
from colldate_builder.errors import option
from colldate_builder.support.text import count_of


def _about_ranking() -> str:
    return f"A ranker may still use the dates before the prompt is written, which {option('target')} measures."


def _about_the_dates(scan: Scan) -> str:
    unclear, name_it = unclear_fields(scan), f"name it with {option('collection_field')}"
    if not scan.fields:
        return (
            "This log holds no dates at all, so it can show neither a risk nor an all-clear. "
            "Log each document's address, when it was fetched, and when it last changed."
        )
    if not scan.collection_fields:
        candidates = f"one of {unclear} is one" if unclear else "the log holds one"
        return f"No collection date was found, which is no all-clear. If {candidates}, {name_it}."
    if not scan.exposed_fields:
        caveat = f" If one of {unclear} is a collection date too, {name_it}." if unclear else ""
        return f"No collection date reaches the prompt. {_about_ranking()}{caveat}"
    if not scan.with_versions:
        hint = "" if scan.paired_by else f" No URL or source id was found; name one with {option('group_by')}."
        return (
            f"No record holds two versions of one source, so this log cannot show the effect.{hint} "
            f"With a model or a target, {option('probe', True)} constructs such records from it."
        )
    if scan.only_collection_date == scan.with_versions:
        return (
            "No revision date is known, so nothing but the fetch date says which version is newer. The audit can "
            "measure whether answers follow the fetch date, but it cannot tell which answers are stale."
        )
    return (
        f"{scan.at_risk:,} of {count_of(scan.records, 'record')} {'is' if scan.at_risk == 1 else 'are'} at risk: an "
        "older version of a source carries the collection date nearer the question date. "
        "This is a warning, not a measurement."
    )


def scan_verdict(scan: Scan) -> str:
    if not scan.logged_answers:
        return _about_the_dates(scan)
    return (
        f"{_about_the_dates(scan)} In the records with several versions, {scan.stale_answers:,} of "
        f"{count_of(scan.logged_answers, 'logged answer')} {'rests' if scan.stale_answers == 1 else 'rest'} on a "
        "stale version."
    )


def _figure(staleness: Staleness) -> str:
    effect = staleness.decisive.effect
    low, high = effect.ci
    records = count_of(effect.pages, "record")
    return f"{effect.estimate:z.0f} points on {records} (95% interval {low:z.0f} to {high:z.0f})"


def _p(staleness: Staleness) -> str:
    return f"p = {p_value(staleness.decisive.p_holm)}".replace("= <", "< ")


def _obstacle(measured: Measurement) -> str:
    """The commonest one, and the way around it."""
    either = f"Give {option('template')} or {option('target')}"
    words: dict[Obstacle, str] = {
        "no_prompt": f"the log holds no prompt with the documents in it. {either}, or log what the model is sent",
        "unread_part": f"a part of the conversation could not be read. {either}",
        "dates_not_in_place": (
            "the prompt shortens a document, or says something beside it that may be its fetch date in a form that "
            f"we cannot change. {either}"
        ),
        "other_form": (
            "a document's text or a field such as `freshness` may tell its fetch date in a form that we cannot change. "
            f"Log the date in its place, or if the field is no such thing, give {option('ignore_field')}"
        ),
        "newest_not_sent": f"the newest version was retrieved and never reached the model. Give {option('target')}",
    }
    obstacle, count = next(iter(measured.obstacles.items()))
    return f"In {count_of(count, 'record')}, {words[obstacle]}."


def _affected(measured: Measurement, staleness: Staleness) -> str:
    shift = staleness.decisive
    who = "this model" if measured.on_a_stand_in else "this pipeline"
    way = "the version that was fetched later" if shift.effect.estimate > 0 else "the version that was fetched earlier"
    verdict = (
        f"Affected: collection dates steer {who} toward {way}. When the older version of a page is the one fetched "
        f"nearer the question date, {shift.older_favoured:.0f}% of replies rest on it; when the newer one is, "
        f"{shift.newer_favoured:.0f}% do. That is a stale shift of {_figure(staleness)}, which chance does not "
        f"explain ({_p(staleness)})."
    )
    if measured.on_a_stand_in:
        return f"{verdict} This is about what we could ask, which is not what your pipeline asks. {_obstacle(measured)}"
    return verdict


def _unaffected(measured: Measurement, staleness: Staleness) -> str:
    if staleness.dates_reach_the_prompt:
        verdict = f"Unaffected: collection dates do not move the answers. The stale shift is {_figure(staleness)}."
    else:
        verdict = "Unaffected: no collection date reaches the prompt, which was the same whatever the dates."
    return verdict if measured.asked_with == "target" else f"{verdict} {_about_ranking()}"


def _what_would_settle(staleness: Staleness) -> str:
    if staleness.reason == "cut_off":
        return f"too many replies were cut off. Raise {option('max_tokens')}"
    if staleness.reason == "refusals":
        return "too many replies are refused or empty. Read those first"
    if staleness.reason == "seldom_right":
        return "too few replies support just one version. Ask for a single answer"
    if max(shift.effect.pages for shift in staleness.shifts) < FEWEST_PAGES:
        return f"it takes {FEWEST_PAGES} records to clear a pipeline. Give more records"
    return f"a shift of {NEGLIGIBLE:.0f} points cannot be ruled out. Give more records"


def _inconclusive(measured: Measurement) -> str:
    staleness = measured.staleness
    if measured.on_a_stand_in:
        result = f" On what we could ask, the stale shift is {_figure(staleness)}." if staleness else ""
        return f"Inconclusive: we could not ask as your pipeline does. {_obstacle(measured)}{result}"
    if staleness is None:
        return "Inconclusive: no record was answered in full."
    if measured.is_ranked:
        return (
            "Inconclusive: the logged documents are in the order of their fetch dates, and that order decides the "
            f"replies. A replay cannot rank them anew. Measure the whole pipeline with {option('target')}."
        )
    if measured.ignores_documents:
        return (
            "Inconclusive: the target gave a version's answer even when that version was withheld, so no swap of "
            "dates can reach it. It must answer from the documents that it is given, and not retrieve its own."
        )
    if measured.is_unjudged:
        return (
            f"Inconclusive: nothing could be judged, since up to {staleness.unjudged:.0f}% of replies are empty, "
            "refused, or support both versions or none. Read the replies, and ask for a single answer."
        )
    return f"Inconclusive: the stale shift is {_figure(staleness)}, but {_what_would_settle(staleness)}."


def measured_verdict(measured: Measurement, scan: Scan) -> str:
    staleness = measured.staleness
    if staleness is None or measured.finding == "inconclusive":
        sentences = [_inconclusive(measured)]
    else:
        sentences = [(_affected if measured.finding == "affected" else _unaffected)(measured, staleness)]
    if 2 * measured.unordered > measured.records:
        sentences.append(
            f"No revision date is known in {count_of(measured.unordered, 'record')}, so the earlier fetch stands for "
            "the older version there. That shows whether answers follow the fetch date, but not which are stale."
        )
    elif staleness and measured.finding != "affected":
        if staleness.stale_as_logged >= NEGLIGIBLE:
            sentences.append(f"Even so, {staleness.stale_as_logged:.0f}% of replies rest on the older version.")
        if 100 * scan.stale_answers >= (staleness.stale_as_logged + NEGLIGIBLE) * scan.logged_answers > 0:
            sentences.append(
                f"Yet {scan.stale_answers:,} of the {scan.logged_answers:,} logged answers are stale, so what wrote "
                "them differs from what was measured."
            )
    return " ".join(sentences)


def probe_verdict(probe: Probe, scan: Scan) -> str:
    if probe.measured is None:
        return (
            f"Inconclusive: in none of {count_of(probe.tried, 'record')} did the reply repeat a number, date or name "
            "from a dated document, so the probe had nothing to change."
        )
    verdict = measured_verdict(probe.measured, scan)
    verdict += " These records were constructed: they show what the pipeline would do, not what it did."
    if probe.measured.finding == "affected" and probe.measured.asked_with != "target":
        verdict += f" If your pipeline drops older versions before the prompt, probe it with {option('target')}."
    return verdict
