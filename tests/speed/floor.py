"""The least time that a model's arithmetic can take: each distinct token once, at the best matrix rate measured."""

import time

import torch

from colldate_bench.engines.local.packed_linear import pack_linear_layers
from colldate_bench.engines.local.token_tree import shared_length


def _finish(device):
    if device.type == "cuda":
        torch.cuda.synchronize()


@torch.inference_mode()
def best_rate(device, dtype):
    """Operations a second, of the best of torch's linear layer and our packed one."""
    best = 0.0
    for size in (4096, 8192) if device.type == "cuda" else (1024, 2048):
        hidden = torch.randn(size, size, device=device, dtype=dtype)
        layers = torch.nn.Sequential(torch.nn.Linear(size, size, bias=False, device=device, dtype=dtype))
        for _ in ("plain", "packed"):
            for _ in range(10):
                _finish(device)
                began = time.perf_counter()
                layers(hidden)
                _finish(device)
                best = max(best, 2 * size**3 / (time.perf_counter() - began))
            pack_linear_layers(layers)
    return best


def operations(config, prompts, reply_lengths):
    """For a dense decoder with a gated MLP. A reply's last token is never fed back."""
    head_width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    query_width = head_width * config.num_attention_heads
    key_width = head_width * config.num_key_value_heads
    weights = config.hidden_size * (2 * query_width + 2 * key_width + 3 * config.intermediate_size)
    total = 0
    previous = []
    for prompt, reply_length in sorted(zip(prompts, reply_lengths, strict=True)):
        positions = range(shared_length(previous, prompt), len(prompt) + reply_length - 1)
        a_layer = sum(2 * weights + 4 * query_width * (position + 1) for position in positions)
        total += a_layer * config.num_hidden_layers
        total += 2 * config.hidden_size * config.vocab_size * reply_length
        previous = prompt
    return total
