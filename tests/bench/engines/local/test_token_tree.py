"""The token tree, and the tuned parts of the transformers engine, change no number."""

import random
from itertools import pairwise

import pytest
import torch
import transformers

from colldate_bench.engines.local import torch_decoder
from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.packed_linear import pack_linear_layers
from colldate_bench.engines.local.token_tree import Limits, TokenTree
from colldate_bench.engines.protocol import Decoding, new_request


class Recorder:
    """A decoder that keeps each lane's tokens, and whose next token depends on all of them."""

    def __init__(self, limits):
        self.limits, self.lanes, self.fed = limits, {}, 0

    def open(self, branch, parent):
        assert branch.lane not in self.lanes
        assert branch.lane < self.limits.lanes
        self.lanes[branch.lane] = (parent, branch.shared, [])

    def close(self, branch):
        del self.lanes[branch.lane]

    def choose(self, step):
        assert len(step.tokens) <= self.limits.step
        self.fed += len(step.tokens)
        tokens = iter(step.tokens)
        for branch, positions in step.spans:
            parent, shared, cells = self.lanes[branch.lane]
            if parent and not cells:
                cells += self.lanes[parent.lane][2][:shared]
            assert positions.start == len(cells)
            cells += [[next(tokens)] for _ in positions]
        assert len({id(cell) for *_, cells in self.lanes.values() for cell in cells}) <= self.limits.capacity
        seen = [self.lanes[branch.lane][2][: position + 1] for _, branch, position in step.wanted]
        return [next_token([token for (token,) in cells]) for cells in seen]


def next_token(ids):
    return hash(tuple(ids)) % 5


def reply_to(job):
    ids = list(job.ids)
    while len(ids) < len(job.ids) + job.cap and (ids == job.ids or ids[-1] != 0):
        ids.append(next_token(ids))
    return ids[len(job.ids) :]


def branching_jobs(dice):
    prompts = [[1]]
    for _ in range(40):
        stem = dice.choice(prompts)
        prompts.append(stem[: dice.randint(1, len(stem))][:30] + dice.choices(range(1, 4), k=dice.randint(0, 20)))
    return [Job(new_request(str(at), "", Decoding()), ids, [], 6, "") for at, ids in enumerate(sorted(prompts))]


@pytest.mark.parametrize("seed", range(30))
def test_any_limits_give_each_job_the_reply_that_it_gets_alone(seed):
    dice = random.Random(seed)
    jobs = branching_jobs(dice)
    limits = Limits(capacity=dice.choice([56, 90, 5000]), lanes=dice.choice([1, 2, 8]), step=dice.choice([8, 13, 500]))
    finished = TokenTree(Recorder(limits), jobs).answers({0})
    assert {job.request.key: ids for job, ids, _ in finished} == {job.request.key: reply_to(job) for job in jobs}


def test_a_shared_prefix_is_fed_once():
    jobs = [Job(new_request(str(end), "", Decoding()), [1] * 100 + [end], [], 1, "") for end in range(2, 12)]
    decoder = Recorder(Limits(capacity=120, lanes=3, step=16))
    assert len(list(TokenTree(decoder, jobs).answers(set()))) == 10
    assert decoder.fed == 110


def test_the_first_reply_does_not_wait_for_the_last_prompt():
    jobs = [Job(new_request(str(start), "", Decoding()), [start] * 50, [], 2, "") for start in range(1, 41)]
    decoder = Recorder(Limits(capacity=5000, lanes=64, step=64))
    next(TokenTree(decoder, jobs).answers(set()))
    assert decoder.fed == 128


@pytest.mark.parametrize("seed", range(20))
def test_blocks_cover_each_token_once_and_stay_small(seed):
    dice = random.Random(seed)
    lengths = dice.choices([1, 5, 30, 40, 128, 300], k=dice.randint(1, 12))
    parts = torch_decoder.blocks_of(lengths, 128, 5)
    assert (parts[0].start, parts[-1].stop) == (0, sum(lengths))
    assert all(first.stop == second.start for first, second in pairwise(parts))
    assert all(0 < part.stop - part.start <= 128 for part in parts)


@pytest.mark.parametrize("kind", torch_decoder.ARCHITECTURES)
@torch.inference_mode()
def test_packed_layers_give_the_same_logits(kind):
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"num_key_value_heads": 2, "vocab_size": 64, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16} if kind == "qwen3_moe" else {}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, initializer_range=0.3, **sizes | experts)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    ids = torch.randint(3, 64, (2, 9))
    expected = model(ids).logits
    pack_linear_layers(model)
    torch.testing.assert_close(model(ids).logits, expected, atol=1e-3, rtol=0)
