"""The tuned parts of the transformers engine change no number."""

import random
from itertools import pairwise

import pytest
import torch
import transformers

from colldate_bench.engines.local import token_tree
from colldate_bench.engines.local.packed_linear import pack_linear_layers


@pytest.mark.parametrize("seed", range(20))
def test_blocks_cover_each_token_once_and_stay_small(seed):
    dice = random.Random(seed)
    owners = [row for row in range(dice.randint(1, 12)) for _ in range(dice.choice([1, 5, 40, 128, 300]))]
    parts = token_tree._parts_by_sequence(owners, 128)
    assert (parts[0].start, parts[-1].stop) == (0, len(owners))
    assert all(first.stop == second.start for first, second in pairwise(parts))
    assert all(0 < part.stop - part.start <= 128 for part in parts)


@pytest.mark.parametrize("kind", token_tree.ARCHITECTURES)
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
