"""The change to make in the user's framework."""

from collections.abc import Iterator

from colldate_bench.audit.arms import DROP, INSTRUCT, SHARE, instruction
from colldate_bench.audit.measure import Measurement
from colldate_bench.audit.scan import Scan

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


def fix_verdict(measured: Measurement | None) -> tuple[str, str]:
    """A sentence, and the fix whose change to print."""
    if measured is None or not measured.fixes:
        return "No fix has been measured; add --model to do so. To try dropping the field:", DROP
    if measured.best_fix:
        return f"Best fix on these records: {measured.best_fix}. The change to make:", measured.best_fix
    if measured.accuracy_as_logged is None:
        return "Without answers, no fix can be called better. To try dropping the field:", DROP
    return "No fix is clearly more accurate than the log as it is. To try dropping the field:", DROP
