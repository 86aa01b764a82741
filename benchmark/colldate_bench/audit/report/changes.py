"""A fix, written in the user's own terms: their template's lines, or their framework's code."""

import re
from collections.abc import Iterator

from colldate_bench.audit.measure.swaps import INSTRUCT, SHARE, instruction
from colldate_bench.audit.prompts.template import PromptTemplate
from colldate_bench.audit.records.names import IN_TEXT
from colldate_bench.audit.scan.scanner import Scan

# For each framework: the loop over its documents, and where a document's metadata is.
_METADATA = {
    "llamaindex": ("hit in nodes", "hit.node.metadata"),
    "langchain": ("document in documents", "document.metadata"),
    "haystack": ("document in documents", "document.meta"),
    "plain": ("metadata in all_metadata", "metadata"),
}
# How to keep FIELDS from the model, and yet in the index.
_HIDING = {
    "llamaindex": (
        "# On the retrieved nodes: a node that is rebuilt can lose this list.\n"
        "for hit in nodes:\n    hit.node.excluded_llm_metadata_keys += FIELDS"
    ),
    "langchain": (
        "# A list of documents put straight into {context} prints all their metadata. Name what to show instead:\n"
        'document_prompt = PromptTemplate.from_template("KEPT{page_content}")\n'
        'context = "\\n\\n".join(format_document(document, document_prompt) for document in documents)'
    ),
    "haystack": (
        "{# In the prompt builder's template, in place of {{ doc.meta }} or a line that shows the field: #}\n"
        "{% for key, value in doc.meta.items() if key not in FIELDS %}{{ key }}: {{ value }}\n{% endfor %}"
    ),
    "plain": (
        "# Where you write a document into the prompt:\n"
        "shown = {key: value for key, value in metadata.items() if key not in FIELDS}"
    ),
}
_WHOLE_METADATA = re.compile(r"\{\{-?\s*(\w+\.meta(?:data)?)\s*(?:\|[^}]*)?\}\}")
_ALL_ITEMS = re.compile(r"\{%-?\s*for (\w+), *(\w+) in (\w+\.meta(?:data)?)\.items\(\)\s*-?%\}")


def _place(template: PromptTemplate, position: int) -> str:
    line = template.source.count("\n", 0, position) + 1
    return f"{template.path}, line {line}"


def _where_named(template: PromptTemplate, field: str, fix: str) -> Iterator[str]:
    key = re.escape(field.rpartition(".")[2])
    output = rf"\{{\{{[^{{}}]*\b{key}\b[^{{}}]*\}}\}}"
    for found in re.finditer(rf"(?P<label>(?:\w+ )?\w+[:=]? ?)?(?P<output>{output})", template.source):
        place = _place(template, found.start())
        if fix == SHARE:
            yield f"{{# {place}: in place of {found['output']} #}}\n{{{{ question_date }}}}"
        else:
            yield f"{{# {place}: delete this #}}\n{found[0]}"
    for found in re.finditer(rf"\{{%-?\s*(?:for|set)\b[^%]*\b{key}\b[^%]*%\}}", template.source):
        yield f"{{# {_place(template, found.start())}: take {field} out of this #}}\n{found[0]}"


def _where_all_is_shown(template: PromptTemplate, fields: list[str]) -> Iterator[str]:
    def loop(key: str, value: str, metadata: str) -> str:
        return f"{{% for {key}, {value} in {metadata}.items() if {key} not in {fields!r} %}}"

    for found in _ALL_ITEMS.finditer(template.source):
        yield f"{{# {_place(template, found.start())}: in place of {found[0]} #}}\n{loop(*found.groups())}"
    for found in _WHOLE_METADATA.finditer(template.source):
        lines = loop("key", "value", found[1]) + "{{ key }}: {{ value }}\n{% endfor %}"
        yield f"{{# {_place(template, found.start())}: in place of {found[0]} #}}\n{lines}"


def template_changes(template: PromptTemplate, fields: list[str], fix: str) -> tuple[list[str], list[str]]:
    """The changes to a Jinja template, and the fields that those do not reach."""
    if fix == INSTRUCT:
        return [f"{{# {template.path}: on the line after the question #}}\n{instruction(fields)}"], []
    changes, left = [], []
    for field in fields:
        found = [] if field.endswith(IN_TEXT) else list(_where_named(template, field, fix))
        changes += found
        if not found:
            left.append(field)
    plain = [field for field in left if not _is_inside(field)]
    if plain and fix != SHARE and (loops := list(_where_all_is_shown(template, plain))):
        return changes + loops, [field for field in left if field not in plain]
    return changes, left


def _is_inside(field: str) -> bool:
    """In a text, or in another field."""
    return field.endswith(IN_TEXT) or "." in field


def _in_text(field: str, fix: str) -> str:
    label = field.removesuffix(IN_TEXT).rpartition(".")[2]
    action = "write the question's date after" if fix == SHARE else "leave out the date with its label,"
    return f"# Where you write a chunk's header or footer, {action} {label!r}."


def _edit_of(metadata: str, field: str, fix: str) -> str:
    *outer, key = field.split(".")
    holder = metadata + "".join(f"[{name!r}]" for name in outer)
    return f"{holder}[{key!r}] = question_date" if fix == SHARE else f"{holder}.pop({key!r}, None)"


def code_changes(scan: Scan, fields: list[str], fix: str, is_pipeline: bool) -> Iterator[str]:
    if fix == INSTRUCT:
        yield f"question += {chr(10) + instruction(fields)!r}"
        return
    yield from dict.fromkeys(_in_text(field, fix) for field in fields if field.endswith(IN_TEXT))
    fields = [field for field in fields if not field.endswith(IN_TEXT)]
    others = [field.name for field in scan.fields if field.role in ("revision", "publication")]
    kept = "".join(f"{name}: {{{name}}}\\n" for name in (*scan.paired_by[:1], *others) if name.isidentifier())
    can_be_hidden = fix != SHARE and not is_pipeline and not any(map(_is_inside, fields))
    for framework in scan.frameworks if fields else ():
        if can_be_hidden:
            yield _HIDING[framework].replace("KEPT", kept).replace("FIELDS", repr(fields))
        else:
            loop, metadata = _METADATA[framework]
            edits = "".join(f"\n    {_edit_of(metadata, field, fix)}" for field in fields)
            yield f"# Straight after retrieval, before anything ranks or shows the documents:\nfor {loop}:{edits}"
