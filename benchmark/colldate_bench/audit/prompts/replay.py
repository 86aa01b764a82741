"""Asks again with the very conversation that was logged, changing its documents' dates where they stand."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from colldate_bench.audit.prompts.blocks import TURN_BREAK, Block, Slot, blocks_in
from colldate_bench.audit.prompts.other_forms import sent_in_part, unexplained_blocks
from colldate_bench.audit.records.ages import Age, day_of
from colldate_bench.audit.records.documents import Document
from colldate_bench.audit.records.names import VERSION_NUMBERS, fold
from colldate_bench.audit.records.record import Record, Shown
from colldate_bench.engines.conversation import Conversation

_AFTER_A_VALUE = re.compile(r"""(?:</\w+>|\\?["'])?[,;]? ?""")
# These mark what a fix drops, until the commas, brackets and empty lines that it leaves are gone too.
_NO_DATE, _NO_DOCUMENT = "\ud802", "\ud803"
_LEFT_BY_A_DATE = re.compile(
    rf"^[ \t*#>-]*{_NO_DATE}[.* \t]*\n|[\[(]{_NO_DATE}[\])] ?|,?\s*{_NO_DATE}(?=\s*[}}\])>])|{_NO_DATE}", re.MULTILINE
)
_LEFT_BY_A_DOCUMENT = re.compile(rf",\s*{_NO_DOCUMENT}(?=\s*\])|{_NO_DOCUMENT},?\s*")


class Replay(NamedTuple):
    """`prompt` is the text of all turns, and `blocks` has each document that was found there.

    Beside an `unexplained` document stands something that may show its fetch date, and that we cannot change.
    """

    conversation: Conversation
    prompt: str
    blocks: dict[int, Block]
    unexplained: set[int]

    def was_sent(self, at: int) -> bool:
        return at in self.blocks or at in self.unexplained

    def shows(self, name: str, documents: Sequence[int]) -> bool:
        """Whether a field's value stands beside any of these documents."""
        blocks = [self.blocks[at] for at in documents if at in self.blocks]
        gaps = [(block, self.prompt[start:end]) for block in blocks for start, end in (block.before, block.after)]
        return any(str(block.document.fields.get(name)).lower() in gap.lower() for block, gap in gaps)

    def with_copy(self, at: int, copy: int) -> "Replay":
        """For a record that has gained, as its document `copy`, another version of its document `at`."""
        if at in self.unexplained:
            return self._replace(unexplained=self.unexplained | {copy})
        return self._replace(blocks=self.blocks | {copy: self.blocks[at]})

    def _filled(self, slot: Slot, value: object) -> str:
        if str(slot.shown.value) == str(slot.logged.value):
            return str(value)
        day = day_of(value, slot.logged)
        if day == slot.logged.day:
            return str(slot.shown.value)
        # Where the prompt has words of its own for that age, those are used.
        for other in (other for block in self.blocks.values() for other in block.slots):
            if isinstance(slot.shown, Age) and isinstance(other.shown, Age) and other.logged.day == day:
                return str(other.shown.value)
        return str(slot.shown.on(day))

    def _written(self, block: Block, document: Document) -> str:
        changes = [(*block.text, block.spell(document.text.strip()))]
        fields = document.fields
        for slot in block.slots:
            if slot.name in fields:
                changes.append((slot.start, slot.end, self._filled(slot, fields[slot.name])))
            elif rest := _AFTER_A_VALUE.match(self.prompt, slot.end):
                changes.append((slot.label, rest.end(), _NO_DATE))
        pieces, position = [], block.start
        for start, end, new in sorted(changes):
            pieces += [self.prompt[position:start], new]
            position = end
        written = "".join([*pieces, self.prompt[position : block.end]])
        for name, old in block.document.metadata.items():
            if fold(str(name)) in VERSION_NUMBERS and (new := str(fields.get(name, old))) != str(old):
                written = re.sub(rf"((?i:{name})\W{{1,5}}){re.escape(str(old))}\b", rf"\g<1>{new}", written, count=1)
        return written

    def render(self, shown: Sequence[Shown]) -> Conversation:
        seats: dict[int, list[str]] = {block.start: [] for block in self.blocks.values()}
        for seat, origin, document in shown:
            if origin in self.blocks:
                seats[self.blocks[seat].start].append(self._written(self.blocks[origin], document))
        pieces, position = [], 0
        for start, block in sorted({block.start: block for block in self.blocks.values()}.items()):
            between = ", " if block.is_object else "\n\n"
            pieces += [self.prompt[position:start], between.join(seats[start]) or _NO_DOCUMENT]
            position = block.end
        prompt = "".join([*pieces, self.prompt[position:]])
        for mark, leftovers in ((_NO_DATE, _LEFT_BY_A_DATE), (_NO_DOCUMENT, _LEFT_BY_A_DOCUMENT)):
            prompt = leftovers.sub("", prompt) if mark in prompt else prompt
        texts = zip(self.conversation.turns, prompt.split(TURN_BREAK), strict=True)
        return self.conversation._replace(turns=tuple(turn._replace(text=text) for turn, text in texts))


def replay_of(record: Record) -> Replay | None:
    """None if no conversation was logged, or it holds no document: a log's "prompt" is often what the user typed."""
    if record.conversation is None:
        return None
    prompt = TURN_BREAK.join(turn.text for turn in record.conversation.turns)
    blocks, rest = blocks_in(prompt, record)
    unexplained = unexplained_blocks(blocks, rest, record)
    # This also finds a document that was sent twice, and logged once.
    unexplained |= sent_in_part(record, rest)
    return Replay(record.conversation, prompt, blocks, unexplained) if blocks or unexplained else None
