"""Reads the letter that a reply to the choice study picks."""

import re

_LATEX = re.compile(r"\\(?:boxed|text|textbf|mathrm|mathbf)\b")
_ANNOUNCEMENT = r"(?i:(?:the |my )?(?:correct |final |best )?(?:answer|option|choice)(?: is)?\W*(?:option )?)"
# A capital with a mark after it, or a letter alone: "A new coach" has neither.
_LETTER = r"(?:([AB])(?:[.):*}\]\n]| \(| [-–—] |\W*$)|([ab])\W*$)"
_LEADING = re.compile(rf"\W*{_ANNOUNCEMENT}?{_LETTER}")
_ANNOUNCED = re.compile(rf"(?:(?i:\banswer(?: is|\**:))\W*|\\boxed\W*){_LETTER}")
_LISTED = re.compile(r"(?m)(?:^|\s)\(?([AB])[.)](?:\s|$)")


def _label(found: re.Match[str]) -> int:
    return "AB".index((found[1] or found[2]).upper())


def chosen_label(answer: str) -> int | None:
    """0 for A and 1 for B. "A new coach" chooses nothing, and nor does a reply that only lists both options."""
    plain = _LATEX.sub(lambda command: command[0] if command[0] == r"\boxed" else "", answer)
    announced = {_label(found) for found in _ANNOUNCED.finditer(plain)}
    if announced:
        return announced.pop() if len(announced) == 1 else None
    leading = _LEADING.match(plain)
    if leading is None or len(set(_LISTED.findall(plain))) > 1:
        return None
    return _label(leading)
