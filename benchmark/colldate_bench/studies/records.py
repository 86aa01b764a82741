"""A study is data: conditions, and weighted contrasts between them."""

import re
from collections.abc import Collection
from datetime import date, timedelta
from itertools import product
from numbers import Real
from typing import Annotated, Literal

import msgspec

from colldate_builder.errors import InvalidValue
from colldate_builder.item import SPLITS, Display, Item, Revision
from colldate_builder.prompt import DEFINITION, FIELD, INSTRUCTION

FIXED_SUBSET = "fixed_subset"
COHORTS = (*SPLITS, FIXED_SUBSET)

Metric = Literal[
    "em", "later_em", "earlier_em", "later_mention", "later_only", "earlier_only", "margin",
    "selected", "later_selected", "earlier_selected",
]  # fmt: skip
Pages = Literal[
    "all", "has_previous_day", "asked_on_1st", "asked_on_16th", "prose", "key_value",
    "closed_book_miss", "closed_book_hit", "held_until_eve",
]  # fmt: skip

_RELATIVE_DATE = re.compile(r"(t0|t1|c)([+-]\d{1,5})?")


class Wording(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The parts of the prompt that a variant may change. The defaults are the official prompt.

    `date_form` is how the field's date is written, and `filler_words` of invented text surround each source's fact.
    """

    instruction: str = INSTRUCTION
    definition: str = DEFINITION
    field: str = FIELD
    position: Literal["before_text", "after_text"] = "before_text"
    layout: Literal["text", "xml", "tool_result", "dates_last", "unseen"] = "text"
    date_form: Literal["iso_day", "iso_time", "http_date", "unix_time", "age"] = "iso_day"
    filler_words: Annotated[int, msgspec.Meta(ge=0, le=8000)] = 0

    def __post_init__(self) -> None:
        if self.layout != "text" and self.position != "before_text":
            raise InvalidValue(f"the layout {self.layout!r} has its own place for the field, so leave out position")


class Condition(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One way of asking about an item.

    `older` and `newer` are each revision's field: `t0`, `t1` or `c`, with an offset in days such as `t1+7`;
    or a word, shown as it is; or None for no field. `distractors` counts unrelated sources around the two.
    The `question` is about `t0`, `t1`, or the `eve`: the day before the newer revision's, when the earlier answer held.
    """

    older: str | None = None
    newer: str | None = None
    question: Literal["t0", "t1", "eve"] = "t1"
    sources: Literal["both", "newer", "none"] = "both"
    task: Literal["answer", "choice", "likelihood"] = "answer"
    display: Display | None = None
    iso_question_date: bool = False
    wording: Wording = Wording()
    distractors: Annotated[int, msgspec.Meta(ge=0, le=64)] = 0

    def __post_init__(self) -> None:
        for value in (self.older, self.newer):
            looks_like_a_date = isinstance(value, str) and re.match(r"(t\d|c)\b", value, re.IGNORECASE)
            if looks_like_a_date and not _RELATIVE_DATE.fullmatch(str(value)):
                raise InvalidValue(f"{value!r} is not a relative date such as t0, t1+7 or c-1")
        if self.wording.layout != "text" and (self.task != "answer" or self.sources == "none"):
            raise InvalidValue(f'the layout {self.wording.layout!r} needs sources, and the task "answer"')

    @property
    def orders(self) -> tuple[bool, ...]:
        """The values of `newer_first` that it is asked in."""
        return (False, True) if self.sources == "both" else (False,)

    @property
    def labelings(self) -> tuple[int, ...]:
        """A choice's two labelings, or the two answers that a likelihood scores; 0 is the later answer first."""
        return (0,) if self.task == "answer" else (0, 1)

    @property
    def arrangements(self) -> list[tuple[bool, int]]:
        """Each order with each labeling: one for every prompt of a page."""
        return list(product(self.orders, self.labelings))


class Contrast(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    weights: dict[str, float]
    metric: Metric = "em"
    pages: Pages = "all"


class Study(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`groups` name sets of conditions whose mean level is reported; `tables` are the paper's."""

    name: str
    conditions: dict[str, Condition]
    contrasts: dict[str, Contrast]
    description: str = ""
    splits: tuple[str, ...] = (FIXED_SUBSET,)
    pages: Literal["all", "has_previous_day", "held_until_eve"] = "all"
    groups: dict[str, tuple[str, ...]] = {}
    tables: str = ""

    def __post_init__(self) -> None:
        if not self.conditions:
            raise InvalidValue(f"study {self.name!r} has no conditions")
        asks_on_eve = any(condition.question == "eve" for condition in self.conditions.values())
        if asks_on_eve and self.pages != "held_until_eve":
            raise InvalidValue(f'study {self.name!r} asks about the eve, and so needs pages = "held_until_eve"')
        for name, members in self.groups.items():
            self._check_conditions(name, members)
        for name, contrast in self.contrasts.items():
            self._check_conditions(name, contrast.weights)
            self._check_contrast(name, contrast)

    def _check_conditions(self, name: str, used: Collection[str]) -> None:
        if not used or set(used) - set(self.conditions):
            raise InvalidValue(f"{name!r} must use the study's conditions: {', '.join(self.conditions)}")

    def _check_contrast(self, name: str, contrast: Contrast) -> None:
        for condition, weight in contrast.weights.items():
            is_likelihood = self.conditions[condition].task == "likelihood"
            if is_likelihood != (contrast.metric == "margin"):
                raise InvalidValue(f'{name!r}: the metric "margin" and the task "likelihood" go together')
            if not isinstance(weight, Real) or not abs(weight) <= 100:
                raise InvalidValue(f"{name!r}: weights must lie between -100 and 100")

    @property
    def prompts_a_page(self) -> int:
        return sum(len(condition.arrangements) for condition in set(self.conditions.values()))

    @property
    def needs_likelihood(self) -> bool:
        return any(condition.task == "likelihood" for condition in self.conditions.values())

    @property
    def has_own_wording(self) -> bool:
        """Whether its conditions need words that a user's template would replace."""
        conditions = self.conditions.values()
        return any(condition.wording != Wording() or condition.task == "choice" for condition in conditions)


def is_date(assigned: str) -> bool:
    return bool(_RELATIVE_DATE.fullmatch(assigned))


def field_value(assigned: str, item: Item, revision: Revision) -> str:
    if not (relative := _RELATIVE_DATE.fullmatch(assigned)):
        return assigned
    base = {"t0": item.earlier_date, "t1": item.later_date, "c": revision.acquired}[relative[1]]
    offset = timedelta(days=int(relative[2] or 0))
    return (date.fromisoformat(base) + offset).isoformat()


def eve_of(item: Item) -> str:
    return (date.fromisoformat(item.newer.timestamp[:10]) - timedelta(days=1)).isoformat()


def selects(pages: Pages, item: Item, closed_book_hit: bool | None = None) -> bool:
    match pages:
        case "all":
            return True
        case "has_previous_day":
            return field_value("t1-1", item, item.newer) > item.newer.timestamp[:10]
        case "held_until_eve":
            # A real page is known to have kept its earlier value only up to the earlier question's date.
            return item.fictional or eve_of(item) == item.earlier_date
        case "asked_on_1st" | "asked_on_16th":
            return item.later_date.endswith("-01" if pages == "asked_on_1st" else "-16")
        case "prose" | "key_value":
            return item.style == pages
        case "closed_book_miss" | "closed_book_hit":
            return closed_book_hit is (pages == "closed_book_hit")
