"""Words a question so that its subject reads as it does in a sentence: "the World Bank", "iPhone"."""

import re

from colldate_builder.english import without_qualifier

# Titles of these forms take an article even where the page's first sentence uses a longer name.
_TAKES_ARTICLE = re.compile(
    r"^(?:University|Department|Ministry|Office|Church) of "
    r"|^(?:United (?:States|Kingdom|Nations)|European|Federal|National|International) "
    r"| (?:Agency|Administration|Association|Commission|Conference|Council|League|Organi[sz]ation|Union)$"
)
_TITLE = re.compile(r"(?P<determiner>\b(?:the|current) )?\{title\}")


def subject_of(title: str, lead: str) -> str:
    """A wiki capitalises every title and leaves out its article. The bold name in the page's lead has both right."""
    name = without_qualifier(title)
    qualifier = title.removeprefix(name)
    uncapitalised = name[:1].lower() + name[1:]
    # "iPhone" is a name, and "tennis" a common noun.
    if name[1:2].isupper() and f"'''{uncapitalised}'''" in lead:
        name = uncapitalised
    if name.startswith("The "):
        return title
    has_article = any(f"{opening}{name}'''" in lead for opening in ("The '''", "the '''", "'''The "))
    stands_alone = f"'''{name}'''" in lead
    if has_article or (not stands_alone and _TAKES_ARTICLE.search(name)):
        return f"the {name}{qualifier}"
    return name + qualifier


def question_about(subject: str, template: str) -> str:
    """Where the template has its own "the" or "current", the subject loses its article."""

    def fill(found: re.Match[str]) -> str:
        if not found["determiner"]:
            return subject
        return found["determiner"] + re.sub("^[Tt]he ", "", subject)

    return _TITLE.sub(fill, template)
