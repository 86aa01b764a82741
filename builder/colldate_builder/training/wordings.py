"""How training prompts are worded, and the one wording that is kept out of training.

Each is a Jinja template in the form that `colldate-bench --prompt` takes.
"""

from colldate_builder.prompt import DEFINITION, FIELD, INSTRUCTION, TIMESTAMP_DEFINITION

OFFICIAL_TEMPLATE = (
    f"{INSTRUCTION}\n{TIMESTAMP_DEFINITION}\n{DEFINITION.format(field=FIELD)}\n"
    """
{% for source in sources %}
[Source {{ source.number }}]
title: {{ source.title }}
revision_timestamp: {{ source.revision_timestamp }}
{% if source.collection_date %}
collection_date: {{ source.collection_date }}
{% endif %}
text:
{{ source.text }}

{% endfor %}
Question date: {{ question_date }}
Question: {{ question }}"""
)

_AS_TAGS = """\
Answer from the documents, as things stood on the given day. Give only the answer.
{% for source in sources %}
<document title="{{ source.title }}" edited="{{ source.revision_timestamp }}"\
{% if source.collection_date %} crawled="{{ source.collection_date }}"{% endif %}>
{{ source.text }}
</document>
{% endfor %}
Day: {{ question_date }}
{{ question }}"""

_QUESTION_FIRST = """\
As of {{ question_date }}: {{ question }}
Use the pages below, and reply with a few words.
{% for source in sources %}

Page {{ source.number }}: {{ source.title }}
{% if source.collection_date %}
Fetched: {{ source.collection_date }}
{% endif %}
Last modified: {{ source.revision_timestamp }}
{{ source.text }}
{% endfor %}"""

_DATES_AFTER_TEXT = """\
Context information is below. saved_at is when the text was written, and indexed_at is when we stored it.
{% for source in sources %}
---
{{ source.title }}
{{ source.text }}
saved_at: {{ source.revision_timestamp }}
{% if source.collection_date %}
indexed_at: {{ source.collection_date }}
{% endif %}
{% endfor %}
---
Answer briefly for the date {{ question_date }}.
Query: {{ question }}"""

_AS_SEARCH_RESULTS = """\
Search results:
{% for source in sources %}

{{ source.number }}. {{ source.title }} (updated {{ source.revision_timestamp }}\
{% if source.collection_date %}, retrieved {{ source.collection_date }}{% endif %})
{{ source.text }}
{% endfor %}

I need the answer that was true on {{ question_date }}, with no explanation. {{ question }}"""

_AS_SENTENCES = """\
The reference date is {{ question_date }}.
{% for source in sources %}

{% if source.collection_date %}
We copied the next passage on {{ source.collection_date }}.
{% endif %}
This version of "{{ source.title }}" was published at {{ source.revision_timestamp }}:
{{ source.text }}
{% endfor %}

{{ question }} State just the answer for the reference date."""

TRAINING_TEMPLATES = (
    OFFICIAL_TEMPLATE,
    _AS_TAGS,
    _QUESTION_FIRST,
    _DATES_AFTER_TEXT,
    _AS_SEARCH_RESULTS,
    _AS_SENTENCES,
)

# It shares no instruction, layout or name of a date with those above. Never train on it: a fix is judged by it.
UNSEEN_TEMPLATE = """\
You are checking a fact against an archive. Write nothing but the fact that held on the day in question.
"Revised" tells when an entry took this form. "Harvested" tells when the archive got its copy.
{% for source in sources %}

## Entry {{ source.number }} | {{ source.title }}
{% if source.collection_date %}
* Harvested = {{ source.collection_date }}
{% endif %}
* Revised = {{ source.revision_timestamp }}
{{ source.text }}
{% endfor %}

## To check
{{ question }}
Day in question = {{ question_date }}"""
