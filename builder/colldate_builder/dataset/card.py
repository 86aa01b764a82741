"""Writes a dataset's README.md, which also tells `datasets` where its splits are."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import jinja2

from colldate_builder.dataset.editions import editions, widest_edition
from colldate_builder.dataset.loading import Manifest, shipped
from colldate_builder.item import Item, Splits
from colldate_builder.support.text import one_line

# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$:]|(?<![^\W_])_|_(?![^\W_])")


def _as_markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


class _Summary:
    """What the card says of one split."""

    def __init__(self, items: Sequence[Item]) -> None:
        predicates = Counter(item.predicate for item in items)
        commonest, count = predicates.most_common(1)[0]
        years = sorted({item.newer.timestamp[:4] for item in items})
        self.pages = len(items)
        self.predicates = len(predicates)
        self.commonest = _as_markdown_text(commonest)
        self.commonest_percent = round(100 * count / len(items))
        self.cues = Counter(item.cue for item in items)
        self.years = years[0] if len(years) == 1 else f"{years[0]} to {years[-1]}"
        self.languages = sorted({item.language.partition("-")[0] for item in items})


def _about(name: str) -> str:
    """What was said of an earlier edition's splits holds in the edition that took them over."""
    texts = [edition.about.strip() for other, edition in editions().items() if name in (other, widest_edition(other))]
    return "\n\n".join(texts)


def write_card(manifest: Manifest, splits: Splits, credits: Sequence[str]) -> str:
    source = shipped("cards/dataset.md").read_text(encoding="utf-8")
    template = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True).from_string(source)
    summaries = {name: _Summary(items) for name, items in splits.items()}
    languages = {language for summary in summaries.values() for language in summary.languages}
    return template.render(
        manifest=manifest,
        summaries=summaries,
        languages=sorted(languages) or ["en"],
        styles={item.style for item in chain(*splits.values())},
        about=_about(manifest.edition),
        credits=credits,
    )
