"""The verdict in words, and the change to make in the user's framework."""

from collections.abc import Iterator

from colldate_bench.audit.arms import DROP, INSTRUCT, SHARE, instruction
from colldate_bench.audit.measure import Measurement
from colldate_bench.audit.scan import Scan
from colldate_bench.report.table import interval

# For each framework: how to keep FIELDS from the model, and where a document's metadata is.
_RECIPES = {
    "llamaindex": (
        "# On the retrieved nodes: a node that is rebuilt can lose this list.\n"
        "for hit in nodes:\n    hit.node.excluded_llm_metadata_keys += FIELDS",
        "hit in nodes",
        "hit.node.metadata",
    ),
    "langchain": (
        "# A list of documents put straight into {context} prints all their metadata. Name what to show instead:\n"
        'document_prompt = PromptTemplate.from_template("KEPT{page_content}")\n'
        'context = "\\n\\n".join(format_document(document, document_prompt) for document in documents)',
        "document in documents",
        "document.metadata",
    ),
    "haystack": (
        "{# In the prompt builder's template, in place of {{ doc.meta }} or a line that shows the field: #}\n"
        "{% for key, value in doc.meta.items() if key not in FIELDS %}{{ key }}: {{ value }}\n{% endfor %}",
        "document in documents",
        "document.meta",
    ),
    "plain": (
        "# Where you write a document into the prompt:\n"
        "shown = {key: value for key, value in metadata.items() if key not in FIELDS}",
        "metadata in all_metadata",
        "metadata",
    ),
}


def exposed_fields(scan: Scan) -> list[str]:
    return [field.name for field in scan.fields if field.role == "collection" and field.in_prompt != "hidden"]


def change_to_make(scan: Scan, fix: str) -> Iterator[str]:
    fields = exposed_fields(scan)
    if fix == INSTRUCT:
        yield f"question += {chr(10) + instruction(fields)!r}"
        return
    others = [field.name for field in scan.fields if field.role in ("revision", "publication")]
    kept = "".join(f"{name}: {{{name}}}\\n" for name in (*scan.paired_by[:1], *others) if name.isidentifier())
    for drop, loop, metadata in (_RECIPES[framework] for framework in scan.frameworks):
        if fix == SHARE:
            yield f"for {loop}:\n    {metadata}.update(dict.fromkeys({fields!r}, question_date))"
        else:
            yield drop.replace("KEPT", kept).replace("FIELDS", repr(fields))


def scan_verdict(scan: Scan) -> str:
    if not any(field.role == "collection" for field in scan.fields):
        return "No collection date was found. If one of the fields is one, name it with --collection-field."
    if not exposed_fields(scan):
        return "No collection date reaches the prompt, so none can redirect an answer."
    if not scan.with_versions:
        hint = "" if scan.paired_by else " No URL or source id was found; name one with --group-by."
        return f"No record holds two versions of one source, so this log cannot show the effect.{hint}"
    return (
        f"{scan.at_risk:,} of {scan.records:,} records are at risk: an older version of a source carries the "
        "collection date nearer the question date. This is a warning, not a measurement."
    )


def measured_verdict(measured: Measurement) -> str:
    excess, on_the_day = measured.gated.excess_flip_rate, measured.gated.question_day_excess
    if not measured.gated.records:
        return "No verdict: in these records the collection date is the only sign of recency that the model sees."
    figure = f"the excess flip rate is {interval(excess)} points on {excess.pages} records" if excess else None
    if excess and excess.significant and excess.estimate > 0:
        return f"Collection dates move this model's answers: {figure}."
    figure = figure or "the logged dates are equal, so there was nothing to swap"
    if on_the_day and on_the_day.significant and on_the_day.estimate > 0:
        return f"A date on the question day moves answers by {interval(on_the_day)} points. As logged, {figure}."
    return f"No clear effect: {figure}" + (f", which chance alone could give (p = {excess.p:.3f})." if excess else ".")


def fix_verdict(measured: Measurement | None) -> tuple[str, str]:
    """A sentence, and the fix whose change to print."""
    if measured is None or not measured.fixes:
        return "No fix has been measured; add --model to do so. To try dropping the field:", DROP
    if measured.best_fix:
        return f"Best fix on these records: {measured.best_fix}. The change to make:", measured.best_fix
    if measured.accuracy_as_logged is None:
        return "Without answers, no fix can be called better. To try dropping the field:", DROP
    return "No fix is clearly more accurate than the log as it is. To try dropping the field:", DROP
