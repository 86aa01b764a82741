"""Times the token tree against stock `generate`, on a randomly initialised model of Qwen2.5-7B's shape.

    python tests/speed/gpu_speed.py            # needs about 40 GB of GPU memory
    python tests/speed/gpu_speed.py --smoke    # a toy model on any device, to check the script

The weights are random, so only the speed means anything. The prompts have a swap's shape: a common head, and four
prompts a page that part at the first source and at its collection date.
"""

import argparse
import random
import time

import torch
from transformers import AutoModelForCausalLM, Qwen2Config

from colldate_bench.engines.local.chat_template import Job
from colldate_bench.engines.local.transformers_engine import GPU_BATCH_TOKENS, run_jobs
from colldate_bench.engines.protocol import Decoding, new_request
from floor import best_rate, operations

QWEN_7B = {"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28, "num_attention_heads": 28}
TOY = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 8}
HEAD, TITLE, TIMESTAMP, LENGTH, NEW_TOKENS = 85, 25, 30, 713, 8


def swap_shaped_prompts(pages):
    dice = random.Random(0)

    def tokens(count):
        return [dice.randrange(1, 30_000) for _ in range(count)]

    head = tokens(HEAD)
    for page in (head + tokens(TITLE) for _ in range(pages)):
        for order in (page + tokens(TIMESTAMP) for _ in range(2)):
            yield from (order + tokens(LENGTH - len(order)) for _ in range(2))


def stock(model, prompts):
    for batch in torch.tensor(prompts, device=model.device).split(128):
        model.generate(batch, attention_mask=torch.ones_like(batch), max_new_tokens=NEW_TOKENS, do_sample=False).cpu()


def shared(model, prompts):
    request = new_request("", "", Decoding(max_tokens=NEW_TOKENS))
    jobs = [Job(request, ids, [], NEW_TOKENS, "") for ids in sorted(prompts)]
    list(run_jobs(model, jobs, set(), GPU_BATCH_TOKENS, sharing=True))


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--smoke", action="store_true")
    smoke = parser.parse_args().smoke
    if not (smoke or torch.cuda.is_available()):
        parser.error("there is no GPU; --smoke runs without one")
    config = Qwen2Config(vocab_size=152_064, num_key_value_heads=4, pad_token_id=0, **(TOY if smoke else QWEN_7B))
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.float32 if smoke else torch.bfloat16).eval()
    prompts, seconds = list(swap_shaped_prompts(2 if smoke else 128)), {}
    for way in (stock, shared):
        way(model, prompts[:8])
        began = time.perf_counter()
        way(model, prompts)
        seconds[way] = time.perf_counter() - began
        print(f"{way.__name__}: {len(prompts)} prompts in {seconds[way]:.1f} s")
    print(f"{seconds[stock] / seconds[shared]:.2f} times stock generate; the aim is 2")
    floor = operations(config, prompts, [NEW_TOKENS] * len(prompts)) / best_rate(model.device, model.dtype)
    print(f"{seconds[shared] / floor:.2f} times the floor of {floor:.1f} s; the aim is 1.5")


if __name__ == "__main__":
    main()
