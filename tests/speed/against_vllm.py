"""Times the transformers engine against vLLM's CPU build and the arithmetic floor, and checks that the replies agree.

    python3 scripts/dev.py vllm python tests/speed/against_vllm.py

Both get the same distinct prompts, model, precision and threads, in this process. Loading is not timed.
"""

import argparse
import time

import torch

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.local.vllm_engine import VllmEngine
from colldate_bench.engines.protocol import new_request
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling, resolve_setup
from colldate_bench.experiment import Selection, new_spec, plan_of
from colldate_builder import dataset
from floor import best_rate, operations


def timed(engine, requests):
    # The warm-up shares no source with the prompts, so it leaves none in a cache.
    list(engine.answer([new_request("Say hello.", requests[0].clock, requests[0].decoding)]))
    began = time.perf_counter()
    replies = {reply.key: reply for reply in engine.answer(requests)}
    return time.perf_counter() - began, [replies[request.key] for request in requests]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--limit", type=int, default=2)
    arguments = parser.parse_args()

    data = dataset.load()
    settings = EngineSettings(model=arguments.model, engine="transformers", device="cpu", dtype="float32")
    setup = resolve_setup(settings, Sampling(), data.manifest.acquired)
    plan = plan_of(new_spec(data, Selection(["swap"], limit=arguments.limit), setup), data)
    requests = list(plan.requests.values())
    print(f"{len(requests)} prompts, float32, {torch.get_num_threads()} threads")

    our_time, ours = timed(TransformersEngine(settings, setup.weights), requests)
    checkpoint = Checkpoint(settings, setup.weights)
    prompts = [job.ids for job in checkpoint.template.jobs(requests, checkpoint.context)]
    rate = best_rate(torch.device("cpu"), torch.float32)
    floor = operations(checkpoint.config, prompts, [reply.output_tokens for reply in ours]) / rate
    print(f"floor: {floor:.1f} s, at {rate / 1e9:.0f} GFLOPS")
    print(f"colldate: {our_time:.1f} s, {our_time / floor:.2f} times the floor", flush=True)

    peer = VllmEngine(EngineSettings(model=arguments.model, engine="vllm", dtype="float32"), setup.weights)
    peer.prepare(requests, {})  # vLLM's context is sized once, so it must see the real prompts before the warm-up.
    their_time, theirs = timed(peer, requests)
    same = sum(our.text.strip() == their.text.strip() for our, their in zip(ours, theirs, strict=True))
    print(f"vLLM, {torch.get_num_threads()} threads: {their_time:.1f} s; we take {our_time / their_time:.2f} of that")
    print(f"{same} replies agree")


if __name__ == "__main__":
    main()
