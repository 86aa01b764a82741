"""run.json: what a run asks, of which model, on which dataset."""

import msgspec
from msgspec.structs import replace

from colldate_bench.engines.protocol import ANSWER_CAP, PROTOCOL_1_CAP, THINKING_CAP
from colldate_bench.engines.setup import Observed, Setup
from colldate_bench.runs.plan import Shard, Task
from colldate_bench.studies.builtin import swap_study
from colldate_bench.studies.records import Study

RUN_FORMAT = 1


class DatasetId(msgspec.Struct, frozen=True):
    edition: str
    hash: str


class Identity(msgspec.Struct, frozen=True):
    """What must agree before two sets of replies may share a folder."""

    protocol: int
    setup: Setup
    dataset: DatasetId


class RunSpec(Identity, frozen=True, kw_only=True):
    """run.json. `closed_book_hits` holds, by split and id, the closed-book results taken from another run."""

    format: int = RUN_FORMAT
    colldate: str
    studies: dict[str, Study]
    tasks: tuple[Task, ...]
    repeat: int = 0
    shard: Shard | None = None
    closed_book_hits: dict[str, dict[str, bool]] = {}
    observed: Observed = msgspec.field(default_factory=Observed)

    @property
    def identity(self) -> Identity:
        return Identity(self.protocol, self.setup, self.dataset)

    def under_protocol(self, protocol: int) -> "RunSpec":
        """What the same command asks of a folder that began under that protocol, and so goes on under it."""
        studies = dict(self.studies)
        if "swap" in studies:
            studies["swap"] = swap_study(protocol)
        decoding = self.setup.decoding
        # A cap that the user gives is the cap for thinking too.
        cap_is_default = (decoding.max_tokens, decoding.thinking_cap) == (ANSWER_CAP, THINKING_CAP)
        if protocol == 1 and cap_is_default:
            decoding = replace(decoding, max_tokens=PROTOCOL_1_CAP)
        return replace(self, protocol=protocol, studies=studies, setup=replace(self.setup, decoding=decoding))
