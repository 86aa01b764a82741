"""The transformers engine on CUDA. Without a GPU those cases skip, and the CPU's keep the checks themselves honest."""

import pytest
import torch

import colldate_bench
from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.protocol import Decoding, new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.studies.builtin import OLDER, STUDIES
from colldate_bench.studies.prompts import render
from tiny_checkpoints import write_checkpoint

NEEDS_A_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DEVICES = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=NEEDS_A_GPU)])
CLOCK = "2020-03-04"


@pytest.fixture(scope="module")
def engine_for(tmp_path_factory):
    model = str(write_checkpoint("qwen2.5-7b", tmp_path_factory.mktemp("devices") / "model"))

    def engine(device, dtype="float32", **settings):
        return TransformersEngine(EngineSettings(model=model, device=device, dtype=dtype, **settings), None)

    return engine


def prompts(pages):
    condition = STUDIES["swap"].conditions[OLDER]
    for item in colldate_bench.load_items("fictional_record", limit=pages):
        for order in (False, True):
            yield item, render(item, condition, order)


def to_write(pages=2, seed=0, **decoding):
    return [new_request(prompt, CLOCK, Decoding(max_tokens=6, **decoding), seed) for _, prompt in prompts(pages)]


def replies(engine, requests):
    by_key = {reply.key: reply for reply in engine.answer(requests)}
    return [by_key[request.key] for request in requests]


def texts(engine, requests):
    return [reply.text for reply in replies(engine, requests)]


def likelihoods(engine):
    """A row for each prompt, with a column for each of its two answers."""
    requests = []
    for item, prompt in prompts(2):
        answers = (item.later_aliases[0], item.earlier_aliases[0])
        requests += [new_request(prompt, CLOCK, Decoding(), continuation=answer) for answer in answers]
    return torch.tensor([reply.logprob for reply in replies(engine, requests)]).reshape(-1, 2)


@DEVICES
def test_the_token_tree_equals_plain_batches_in_float32(engine_for, device):
    tree, plain = engine_for(device), engine_for(device, share_prefixes=False)
    assert texts(tree, to_write()) == texts(plain, to_write())
    torch.testing.assert_close(likelihoods(tree), likelihoods(plain), atol=1e-2, rtol=0)
    assert tree.notes["device"] == torch.device(device).type


@DEVICES
def test_bfloat16_moves_a_margin_by_little(engine_for, device):
    exact, rounded = (likelihoods(engine_for(device, dtype)) for dtype in ("float32", "bfloat16"))
    moved = (exact.diff() - rounded.diff()).abs().max()
    print(f"bfloat16 moves a margin by up to {moved:.3f} nats on {device}, at likelihoods near {exact.mean():.0f}")
    assert 0 < moved < 0.03 * exact.abs().mean()


@DEVICES
def test_a_sampled_reply_depends_on_its_seed_and_not_on_its_batch(engine_for, device):
    engine, hot = engine_for(device), {"temperature": 1.5, "top_p": 0.95, "top_k": 50}
    together = texts(engine, to_write(**hot))
    assert texts(engine, to_write(**hot)[1:2]) == together[1:2]
    assert texts(engine, to_write(seed=1, **hot)) != together


@NEEDS_A_GPU
def test_a_gpu_that_runs_out_of_memory_goes_on_with_smaller_batches(engine_for, caplog):
    engine, requests = engine_for("cuda:0"), to_write(pages=64)
    texts(engine, requests[:1])
    torch.cuda.empty_cache()
    for_one = torch.cuda.memory_reserved()
    torch.cuda.reset_peak_memory_stats()
    expected = texts(engine, requests)
    halfway = (for_one + torch.cuda.max_memory_allocated()) / 2
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(halfway / torch.cuda.mem_get_info()[1])
    try:
        assert texts(engine, requests) == expected
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "out of memory" in caplog.text
